#include "plan/relocate.h"

#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "plan/admission/admission.h"
#include "plan/forfeit.h"
#include "plan/workloads/workloads.h"

void relocate_remove(struct cluster *cluster, const struct pod *pod)
{
    cluster_remove(cluster, pod);
    pod_release_claims(cluster, pod);
}

void relocate_await(struct cluster *cluster, const struct pod *pod)
{
    struct pod waiting = *pod;

    waiting.phase = PHASE_PENDING;
    waiting.ready = false;
    cluster_put(cluster, pod_intern(&waiting));
}

static void remove_victims(struct cluster *cluster, LIST(pod) victims, struct exodus *exodus)
{
    EACH (victim, victims) {
        exodus_add(exodus, cluster, victim);
        relocate_remove(cluster, victim);
    }
}

static const struct pod *place(struct cluster *cluster, struct placement placement, bool after_victims)
{
    if (after_victims && placement.profile->preempts_for_devices)
        host_release_abandoned_claims(cluster, placement.host);
    return cluster_place(cluster, placement.profile, placement.pod, placement.host);
}

// NOLINTBEGIN(misc-no-recursion): each victim has a lower priority than the last
static void follow_victims(const struct relocator *relocator, const struct displaced *preemptor,
                           LIST(pod) victims, struct exodus *exodus)
{
    VEC(struct displaced) in_gangs = {0};

    EACH (victim, victims) {
        struct displaced next = {.original = victim, .preemptor = preemptor};
        relocator->preempted(
            relocator->context, &next,
            replacement_foresee(relocator->cluster, exodus, victim, relocator->unknown_kinds));
        if (next.pod && next.decide_gang && pod_gang(next.pod)) {
            relocate_await(relocator->cluster, next.pod);
            VEC_PUSH(in_gangs, next);
        } else if (next.pod) {
            relocate(relocator, &next);
        }
    }
    relocate_all(relocator, in_gangs.items, in_gangs.count);
    VEC_FREE(in_gangs);
}

bool relocate(const struct relocator *relocator, struct displaced *displaced)
{
    struct decision decision = relocator->decide(relocator->context, displaced);
    AUTO(exodus) exodus = {0};

    remove_victims(relocator->cluster, decision.victims, &exodus);
    if (decision.host)
        displaced->pod =
            place(relocator->cluster, (struct placement){displaced->profile, displaced->pod, decision.host},
                  decision.victims);
    relocator->settled(relocator->context, displaced, &decision);
    follow_victims(relocator, displaced, decision.victims, &exodus);
    return decision.host != NULL;
}

/* A gang's pod may have been placed with others of the gang that were displaced after it. */
static void relocate_alone(const struct relocator *relocator, struct displaced *displaced)
{
    const struct pod *now =
        pod_gang(displaced->pod) ? cluster_current(relocator->cluster, displaced->pod) : NULL;

    if (now && now->node_name) {
        displaced->pod = now;
        relocator->settled(relocator->context, displaced,
                           &(struct decision){.host = cluster_host(relocator->cluster, now->node_name)});
    } else {
        relocate(relocator, displaced);
    }
}

static void carry_out(const struct relocator *relocator, const struct gang_plan *plan,
                      const struct pointers *members)
{
    AUTO(exodus) exodus = {0};
    AUTO(map) by_name = {0};
    const struct displaced *first = NULL; /* the victims are put down to it */

    VEC_EACH (member, *members)
        map_put(&by_name, ((const struct displaced *)*member)->pod->meta->name, NULL, *member);
    remove_victims(relocator->cluster, plan->victims, &exodus);
    VEC_EACH (planned, plan->placements) {
        struct displaced *member = map_get(&by_name, planned->pod->meta->name, NULL);
        const struct pod *pod = member ? member->pod : pod_with_holds(planned->pod, NULL);

        pod = place(relocator->cluster, (struct placement){planned->profile, pod, planned->host},
                    plan->victims);
        if (!member)
            continue;
        member->pod = pod;
        relocator->settled(
            relocator->context, member,
            &(struct decision){.host = planned->host, .victims = first ? NULL : plan->victims});
        first = first ? first : member;
    }
    VEC_EACH (item, *members) {
        struct displaced *member = (struct displaced *)*item;
        if (!member->pod->node_name)
            relocate_alone(relocator, member);
    }
    follow_victims(relocator, first ? first : members->items[0], plan->victims, &exodus);
}

bool relocate_gang(const struct relocator *relocator, const struct pointers *members)
{
    const struct displaced *first = members->count > 0 ? members->items[0] : NULL;

    if (!first || !gang_is_forming(relocator->cluster, first->pod))
        return false;

    AUTO(gang_plan) plan = first->decide_gang(relocator->context, first);
    if (plan.may_split) /* replacements come one by one, and the scheduler does not wait for the rest */
        return false;
    if (plan.result >= GANG_FITS_BY_PREEMPTION) {
        carry_out(relocator, &plan, members);
        return true;
    }
    VEC_EACH (member, *members)
        relocator->settled(relocator->context, *member, &(struct decision){.message = plan.message});
    return true;
}

void relocate_all(const struct relocator *relocator, struct displaced *queue, size_t count)
{
    AUTO(multimap) gangs = {0};
    AUTO(map) tried = {0};
    AUTO(map) settled = {0};

    for (size_t i = 0; i < count; i++) {
        if (pod_gang(queue[i].pod))
            multimap_put(&gangs, pod_gang(queue[i].pod), NULL, &queue[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct gang_key *key = pod_gang(queue[i].pod);

        if (key && map_add(&tried, key, NULL, 1) == 1) {
            AUTO(pointers) members = {0};
            MAP_EACH (entry, *multimap_get(&gangs, key, NULL))
                pointers_add(&members, entry->value);
            if (relocate_gang(relocator, &members))
                map_put(&settled, key, NULL, key);
        }
        if (!key || !map_get(&settled, key, NULL))
            relocate_alone(relocator, &queue[i]);
    }
}
// NOLINTEND(misc-no-recursion)

static void find_pending_daemons(const struct cluster *cluster, LIST(node) nodes,
                                 struct casualties *casualties)
{
    AUTO(map) by_name = {0};

    EACH (node, nodes)
        map_put(&by_name, node->meta->name, NULL, node);
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod->node_name || pod_is_finished(pod) || !pod_is_daemon(pod))
            continue;
        const struct node *node = map_get(&by_name, daemon_node(pod), NULL);
        if (node)
            VEC_PUSH(*casualties, (struct casualty){.pod = pod, .node = node});
    }
}

static void remove_node(struct cluster *cluster, const struct node *node)
{
    const struct host *host = cluster_host(cluster, node->meta->name);

    while (host->nominees.count > 0)
        cluster_put(cluster, pod_nominated(host->nominees.items[host->nominees.count - 1], NULL));
    cluster_remove(cluster, node);
}

struct casualties relocate_lose_nodes(struct cluster *cluster, struct node_loss loss)
{
    struct casualties casualties = {0};
    AUTO(exodus) exodus = {0};

    EACH (node, loss.nodes) {
        VEC_EACH (pod, cluster_host(cluster, node->meta->name)->pods)
            VEC_PUSH(casualties, (struct casualty){.pod = *pod, .node = node});
    }
    if (loss.pending_daemons_too)
        find_pending_daemons(cluster, loss.nodes, &casualties);
    VEC_SORT(casualties, objects_compare); /* a casualty starts with its pod */
    VEC_EACH (casualty, casualties)
        exodus_add(&exodus, cluster, casualty->pod);
    VEC_EACH (casualty, casualties)
        casualty->replacement = replacement_foresee(cluster, &exodus, casualty->pod, loss.unknown_kinds);
    VEC_EACH (casualty, casualties) {
        if (replacement_can_move(casualty->replacement)) {
            casualty->successor =
                admission_judge_pod(cluster, replacement_make(cluster, casualty->pod, loss.warnings));
            cluster_put(cluster, casualty->successor);
        } else {
            relocate_remove(cluster, casualty->pod);
        }
        if (casualty->replacement.why)
            forfeit_fail_job(cluster, casualty->pod);
    }
    EACH (node, loss.nodes)
        remove_node(cluster, node);
    return casualties;
}

void casualties_free(struct casualties *casualties)
{
    VEC_FREE(*casualties);
}
