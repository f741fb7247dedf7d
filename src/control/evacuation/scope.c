#include "control/evacuation/scope.h"

#include "codec/objects/objects.h"
#include "control/surge.h"

void scope_free(struct scope *scope)
{
    scope_blame(scope, DELAY_SERVER, NULL, NULL);
    kept_map_free(&scope->departing);
    kept_map_free(&scope->warnings);
    value_release(scope->nodes);
    value_release(scope->id);
}

int64_t scope_now_ms(const struct scope *scope)
{
    return loop_now_ms(scope->runtime->loop);
}

int64_t scope_now_s(const struct scope *scope)
{
    return loop_unix_s(scope->runtime->loop);
}

struct eviction_options scope_eviction_options(const struct scope *scope)
{
    const struct evacuation_policy *policy = scope->policy;

    return (struct eviction_options){policy->grace_s, policy->grace_is_limit, policy->plan.disable_eviction};
}

void scope_warn(struct scope *scope, atom text)
{
    if (kept_map_add(&scope->warnings, text))
        observer_tell(&scope->observer, (struct news){NEWS_WARNING, .text = text});
}

void scope_blame(struct scope *scope, enum delay_kind kind, const struct pod *pod, atom node)
{
    scope->delay.kind = kind;
    VALUE_ASSIGN(scope->delay.pod, pod);
    VALUE_ASSIGN(scope->delay.node, list_has(scope->nodes, node) ? node : NULL);
}

void scope_advance(struct scope *scope)
{
    scope->delay.since_ms = scope_now_ms(scope);
}

const struct pod *listed_pod(struct doc *item)
{
    item->document->failed = false; /* by an earlier item */
    return decode_or_stand_in(KIND_POD, item, &(struct decode_options){0});
}

enum fate scope_judge(const struct scope *scope, const struct pod *pod, struct blocker *blocker)
{
    const struct drain_options *plan = &scope->policy->plan;

    if (plan->pod_selector && !selector_matches(plan->pod_selector, pod->meta->labels))
        return FATE_SKIPPED;
    return plan->judge ? plan->judge(plan->context, pod, blocker)
                       : drain_judge(scope->runtime->cluster, plan, pod, blocker);
}

/* That drain takes over the node's surges. */
static bool node_is_being_drained(const struct node *node)
{
    return node->cordoned && node->marks.drain && !node->marks.drain->finished;
}

bool scope_has_surge(const struct scope *scope, const struct workload *workload)
{
    atom uid = workload ? surge_of(workload).node_uid : NULL;

    const struct evacuation_policy *policy = scope->policy;

    /* Unless they are to surge, the others may not write to Deployments. */
    if (!uid || (!holder_is_maintainer(policy->holder) && !policy->plan.surge))
        return false;
    MAP_EACH (entry, scope->runtime->cluster->objects[KIND_NODE]) {
        const struct node *node = entry->value;

        if (node->meta->uid == uid)
            return list_has(scope->nodes, node->meta->name) &&
                   (holder_is_maintainer(policy->holder) || !node_is_being_drained(node));
    }
    return true;
}

const struct workload *scope_spare_surge(const struct scope *scope, const struct map *wanted)
{
    MAP_EACH (entry, scope->runtime->cluster->objects[KIND_DEPLOYMENT]) {
        if (scope_has_surge(scope, entry->value) && !map_get(wanted, entry->value, NULL))
            return entry->value;
    }
    return NULL;
}
