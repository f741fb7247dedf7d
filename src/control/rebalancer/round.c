#include "control/rebalancer/round.h"

#include "control/surge.h"
#include "engine/owners.h"

#define ARRIVAL_PATIENCE_MS (15 * SECOND_MS) /* a scheduler's longest backoff is 10 s */

static void hear(void *context, const struct news *news)
{
    struct round *round = context;

    if (news->kind == NEWS_EVICTION_REFUSED)
        VALUE_ASSIGN(round->hindrance, atom_format("permission to evict it: %s", news->text));
    observer_tell(&round->observer, *news);
    VEC_EACH (entry, round->moves) {
        if (news->kind != NEWS_EVICTION_ACCEPTED || meta_of(news->object)->uid != entry->move.pod->meta->uid)
            continue;
        entry->accepted = true;
        observer_tell(&round->observer, (struct news){NEWS_MOVING, .object = &entry->move});
    }
}

bool round_has_evicted(const struct round *round, const struct round_move *move)
{
    const struct pod *now = mirror_reported(round->runtime->mirror, move->move.pod);

    return move->accepted || !now || now->meta->deletion_s; /* a reply may have been lost */
}

static int32_t count_siblings(const struct cluster *cluster, const struct pod *pod)
{
    return host_count_siblings(cluster_host(cluster, pod->node_name), pod);
}

bool round_has_brought_back(const struct round *round, const struct round_move *move)
{
    const struct pod *pod = move->move.pod;
    int32_t expected = move->siblings_to_stay;

    VEC_EACH (other, round->moves)
        expected += other->move.pod->node_name == pod->node_name &&
                    other->move.workload == move->move.workload && !round_has_evicted(round, other);
    return count_siblings(round->runtime->cluster, pod) > expected;
}

/* Their room is held for as long as the round lasts. */
static enum progress await_arrivals(const struct round *round, struct error *err)
{
    int64_t idle_ms = loop_now_ms(round->runtime->loop) - evacuation_delay(round->evacuation).since_ms;

    VEC_EACH (move, round->moves) {
        if (move->move.beneficiary && !round_has_evicted(round, move))
            return PROGRESS_DONE;
    }
    EACH (arrival, idle_ms < ARRIVAL_PATIENCE_MS ? round->arrivals : NULL) {
        const struct pod *pod = mirror_reported(round->runtime->mirror, arrival);

        if (pod && pod_is_pending(pod))
            return progress_wait(err, "pod %s to be given its room on %s", object_name(pod),
                                 arrival->node_name);
    }
    return PROGRESS_DONE;
}

static bool is_short_of(const struct round *round, const struct host *host, atom resource)
{
    int64_t allocatable = host_allocatable(host, resource), wanted = host_requested(host, resource);

    VEC_EACH (entry, round->moves)
        wanted += entry->move.replacement->node_name == host->name
                      ? pod_amount(entry->move.replacement, resource)
                      : 0;
    return allocatable > 0 && wanted > allocatable;
}

/* A plan counts on the room of terminating pods, but a replacement would not wait for it. */
static bool awaits_room(const struct round *round, const struct pod *replacement)
{
    const struct host *host = cluster_host(round->runtime->cluster, replacement->node_name);
    bool is_being_left = false, is_short = host && is_short_of(round, host, RESOURCE_PODS);

    for (size_t i = 0; host && i < host->pods.count; i++)
        is_being_left |= meta_of(host->pods.items[i])->deletion_s != 0;
    EACH (request, is_being_left ? replacement->shape->requests : NULL)
        is_short |= request->amount > 0 && is_short_of(round, host, request->resource);
    return is_being_left && is_short;
}

static enum progress choose(void *context, struct chosen_wave *wave, struct error *err)
{
    struct round *round = context;

    MAP_EACH (entry, round->holds.map)
        map_put(&wave->holds, entry->first, NULL, entry->value);
    if (round->offered)
        return await_arrivals(round, err);
    round->offered = true;
    VEC_EACH (entry, round->moves) {
        if (!awaits_room(round, entry->move.replacement))
            pointers_add(entry->move.surged ? &wave->surges : &wave->evictions, entry->move.pod);
        else
            VALUE_ASSIGN(round->hindrance, atom_format("terminating pods to leave node %s",
                                                       entry->move.replacement->node_name));
    }
    return PROGRESS_DONE;
}

static void start(struct round *round, struct pointers *nodes)
{
    VEC_SORT(*nodes, atoms_compare);
    round->policy.holder = HOLDER_REBALANCE;
    round->policy.choose = choose;
    round->policy.plan.context = round;
    round->evacuation = evacuation_new(round->runtime, &round->policy, pointers_to_list(nodes),
                                       (struct observer){hear, round});
}

static void take_move(struct round *round, const struct rebalance_move *move)
{
    VEC_PUSH(round->moves,
             (struct round_move){*move, count_siblings(round->runtime->cluster, move->pod), false});
    value_retain(move->pod);
    value_retain(move->replacement);
    value_retain(move->detail);
    value_retain(move->workload);
}

void round_begin(struct round *round, const struct rebalance *plan)
{
    struct pointers nodes = {0}, arrivals = {0};
    AUTO(map) holds = {0};
    AUTO(map) gains = {0}; /* by (node, controller) */

    VEC_EACH (move, plan->moves) {
        if (move->wave > 1)
            break;
        take_move(round, move);
        map_add(&gains, move->pod->node_name, move->pod->meta->controller, -1);
        map_add(&gains, move->replacement->node_name, move->pod->meta->controller, 1);
    }
    VEC_EACH (entry, round->moves)
        entry->siblings_to_stay +=
            (int32_t)map_count_of(&gains, entry->move.pod->node_name, entry->move.pod->meta->controller);
    rebalance_list_holds(round->runtime->cluster, plan, &holds);
    MAP_EACH (entry, holds) { /* each pod's node has a list */
        kept_map_put(&round->holds, entry->first, NULL, entry->value);
        pointers_add(&nodes, entry->first);
    }
    VEC_EACH (arrival, plan->arrivals) {
        if (arrival->wave == 1)
            pointers_add(&arrivals, arrival->pod);
    }
    round->arrivals = value_retain(pointers_to_list(&arrivals));
    start(round, &nodes);
}

static bool has_notices(const struct node *node)
{
    EACH (turn, node->marks.disturbing ? node->marks.disturbing->items : NULL) {
        if (turn->holder == HOLDER_REBALANCE)
            return true;
    }
    return node->holds && node->holds->owner == HOLD_FOR_REBALANCE;
}

bool round_begin_tidying(struct round *round, bool surges)
{
    const struct cluster *cluster = round->runtime->cluster;
    AUTO(pointers) nodes = {0};
    AUTO(map) surged_for = {0}; /* node UIDs */

    MAP_EACH (entry, cluster->objects[KIND_DEPLOYMENT]) {
        if (surges && round->policy.plan.surge && surge_of(entry->value).node_uid)
            map_add(&surged_for, surge_of(entry->value).node_uid, NULL, 1);
    }
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        const struct node *node = entry->value;

        if ((surges ? map_get(&surged_for, node->meta->uid, NULL) != NULL : has_notices(node)) &&
            !marks_holder(&node->marks, node->cordoned) && !marks_problem(&node->marks))
            pointers_add(&nodes, node->meta->name);
    }
    if (nodes.count > 0)
        start(round, &nodes);
    return round->evacuation != NULL;
}

enum progress round_step(struct round *round, bool may_evict, struct error *err)
{
    bool offered = round->offered;
    enum progress progress = evacuation_step(round->evacuation, may_evict, err);

    if (progress == PROGRESS_WAITING && round->offered && !offered)
        VALUE_ASSIGN(round->hindrance, atom_from(err->text));
    return progress;
}

void round_free(struct round *round)
{
    evacuation_free(round->evacuation);
    VEC_EACH (entry, round->moves) {
        value_release(entry->move.pod);
        value_release(entry->move.replacement);
        value_release(entry->move.detail);
        value_release(entry->move.workload);
    }
    VEC_FREE(round->moves);
    kept_map_free(&round->holds);
    value_release(round->arrivals);
    value_release(round->hindrance);
    *round = (struct round){.runtime = round->runtime, .observer = round->observer, .policy = round->policy};
}
