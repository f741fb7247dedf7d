#include "control/scheduler/bindings.h"

#include "base/log.h"
#include "control/scheduler/prebind.h"
#include "engine/holds.h"

void bindings_abandon(struct bindings *bindings)
{
    for (size_t i = bindings->all.count; i-- > 0;)
        binding_end(bindings->all.items[i].value);
    multimap_free(&bindings->by_node);
    claim_writes_abandon(&bindings->claims);
}

bool bindings_are_in_flight(const struct bindings *bindings)
{
    return bindings->all.count > bindings->stalled.count || bindings->claims.by_name.count > 0;
}

bool bindings_are_held_up(const struct bindings *bindings, atom namespace)
{
    const struct client *client = bindings->pending->runtime->client;

    return client_flow(client, LANE_ORDINARY, namespace, ATOM("POST pods/binding")).is_stalled;
}

static struct binding *find(const struct bindings *bindings, const struct pod *placed)
{
    MAP_EACH (entry, *multimap_get(&bindings->by_node, placed->node_name, NULL)) {
        struct binding *binding = entry->value;
        if (binding->pod->meta->uid == placed->meta->uid)
            return binding;
    }
    return NULL;
}

static bool takes_the_same_pods(const struct node *was, const struct node *now)
{
    return now && now->meta->uid == was->meta->uid && now->meta->labels == was->meta->labels &&
           now->cordoned == was->cordoned && now->taints == was->taints;
}

void bindings_notice(struct bindings *bindings, const struct change *change)
{
    const struct meta *meta = meta_of(change->before ? change->before : change->after);
    const struct pod *pod = meta->kind == KIND_POD ? change->before : NULL;

    if (meta->kind == KIND_NODE) {
        MAP_EACH (entry, *multimap_get(&bindings->by_node, meta->name, NULL)) {
            struct binding *binding = entry->value;
            binding->node_has_changed = !takes_the_same_pods(binding->node, change->after);
        }
    } else if (pod && pod->node_name && bindings->all.count > 0) {
        struct binding *binding = find(bindings, pod);
        if (binding)
            binding->pod_has_gone = !queue_find(&bindings->pending->queue, pod);
    }
}

bool bindings_take_back(struct bindings *bindings, const struct pod *pod)
{
    struct binding *binding = find(bindings, pod);

    if (!binding || binding->may_be_bound || binding->unanswered || binding->extender_call ||
        (binding->call && call_has_left(binding->call)) || binding->devices.claims ||
        !queue_find(&bindings->pending->queue, pod))
        return false;
    log_verbose(2, "Withdrew a bind, since a more important pod needs the room", "pod", object_name(pod),
                "node", pod->node_name);
    queue_activate(&bindings->pending->queue, binding_release(binding));
    return true;
}

void bindings_resume(struct bindings *bindings)
{
    if (!claim_writes_settle(&bindings->claims) && !bindings->may_resume)
        return;
    bindings->may_resume = false;
    for (size_t i = bindings->stalled.count; i-- > 0;)
        prebind_proceed(bindings->stalled.items[i].value);
}

static const void *keep_on_node(const void *reported, const void *assumed)
{
    const struct pod *pod = reported;

    if (pod->node_name || pod->meta->deletion_s) /* the server binds no pod that is being deleted */
        return NULL;
    return pod_on_node(pod, ((const struct pod *)assumed)->node_name);
}

void bindings_assume_again(struct bindings *bindings, const struct pod *pod)
{
    struct pending *pending = bindings->pending;

    MAP_EACH (item, bindings->all) {
        const struct pod *placed = ((const struct binding *)item->value)->pod;
        if (placed->meta->uid != pod->meta->uid)
            continue;
        struct queued *entry = queue_find(&pending->queue, pod);
        if (entry) {
            queue_claim(&pending->queue, entry);
            mirror_assume(pending->runtime->mirror, keep_on_node(pod, placed), keep_on_node);
        }
    }
}

static bool start(struct bindings *bindings, const struct cycle *cycle, struct queued *entry,
                  const struct host *host, struct crew *crew)
{
    struct pending *pending = cycle->pending;
    AUTO(takings) takings = {0};
    struct error err;

    if (!reserve_choose(pending->runtime->cluster, &(struct placement){cycle->profile, entry->pod, host},
                        &takings, &err)) {
        cycle_fail(cycle, entry, err.text);
        return false;
    }
    struct binding *binding = NEW(binding);
    *binding =
        (struct binding){.bindings = bindings,
                         .runtime = pending->runtime,
                         .cycle = *cycle,
                         .crew = crew,
                         .pod = value_retain(pod_on_node(entry->pod, host->name)),
                         .node = value_retain(host->node),
                         .reservation = reservation_assume(pending->runtime->mirror, &takings),
                         .into_hold = holds_find_for(pending->runtime->cluster, host, entry->pod) != NULL,
                         .attempts = entry->attempts,
                         .queued_ms = entry->added_ms,
                         .phase_started_us = cycle_now_us(cycle)};
    map_put(&bindings->all, binding, NULL, binding);
    multimap_put(&bindings->by_node, host->name, NULL, binding);
    if (crew)
        map_put(&crew->members, binding, NULL, binding);
    prebind_reserve_devices(binding, &takings);
    mirror_assume(pending->runtime->mirror, binding->pod, keep_on_node);
    prebind_begin(binding);
    return true;
}

void bindings_start(struct bindings *bindings, const struct cycle *cycle, struct queued *entry,
                    const struct host *host)
{
    start(bindings, cycle, entry, host, NULL);
}

bool bindings_start_together(struct bindings *bindings, const struct cycle *cycle,
                             const struct placement *placements, size_t count)
{
    struct queue *queue = &bindings->pending->queue;
    struct crew *crew = NEW(crew);

    *crew = (struct crew){.unready = count, .is_starting = true};
    for (size_t i = 0; i < count && !crew->is_disbanded; i++) {
        struct queued *entry = queue_find(queue, placements[i].pod);

        queue_claim(queue, entry);
        if (!start(bindings, cycle, entry, placements[i].host, crew))
            crew_disband(bindings, crew);
    }

    bool has_started = !crew->is_disbanded;
    crew->is_starting = false;
    crew_free_if_unused(crew);
    bindings_resume(bindings);
    return has_started;
}
