#include "plan/roll.h"

#include "plan/owners.h"

enum { MISSES_PER_WAVE = 16 }; /* after so many nodes that cannot join, a wave is taken to be full */

struct planner {
    struct cluster *cluster;
    const struct roll_options *options;
    struct roll *roll;
    struct pointers queue; /* nodes, in the order in which they should go */
    struct map down;       /* names of the pool's unavailable nodes */
};

const char *node_unavailability(const struct node *node)
{
    if (!node->ready)
        return "not Ready";
    if (node->disk_pressure)
        return "under disk pressure";
    if (node->network_unavailable)
        return "without its network";
    return node->cordoned ? "cordoned" : NULL;
}

size_t roll_max_unavailable(struct portion portion, size_t pool_size)
{
    return MAX(portion.is_percent ? (size_t)portion.number * pool_size / 100 : (size_t)portion.number, 1);
}

void roll_free(struct roll *roll)
{
    VEC_FREE(roll->waves);
    VEC_FREE(roll->blockers);
    map_free(&roll->warnings);
    map_free(&roll->unknown);
}

/* Zone by zone, oldest first. Nodes that are down go last: they may never finish draining. */
static int compare_nodes(const void *a, const void *b)
{
    const struct node *first = *(const struct node *const *)a, *second = *(const struct node *const *)b;
    int order = COMPARE(node_unavailability(first) != NULL, node_unavailability(second) != NULL);

    if (!order)
        order = COMPARE(!node_zone(first), !node_zone(second));
    if (!order)
        order = atom_compare(node_zone(first), node_zone(second));
    if (!order)
        order = COMPARE(first->meta->created_s, second->meta->created_s);
    return order ? order : objects_compare(a, b);
}

static const struct node *node_called(const struct planner *planner, atom name)
{
    return cluster_get(planner->cluster, KIND_NODE, NULL, name);
}

static atom name_of(const void *node)
{
    return meta_of(node)->name;
}

/* Pods wait only where a single node could not avoid it either: it must be the wave's only one, unless they
 * are tied to it. And no two nodes may each leave a pod waiting of a workload that then has none running. */
static bool strands_needlessly(struct drain *drain)
{
    AUTO(map) stranded_on = {0};

    VEC_EACH (move, drain->moves) {
        if (!move->why_pending)
            continue;
        if (!move->pinned)
            return true;
        const struct workload *workload = workload_of(drain->cluster, move->pod);
        void **node = map_slot(&stranded_on, workload_title(drain->cluster, move->pod), NULL);
        const struct selector *selector = workload ? workload->selector : NULL;
        if (*node && *node != move->pod->node_name &&
            (!selector || cluster_count_pods(drain->cluster, query_in_namespace(move->pod->meta->namespace,
                                                                                selector, POD_READY)) == 0))
            return true;
        *node = (void *)move->pod->node_name;
    }
    return false;
}

static bool can_go_together(const struct planner *planner, const struct pointers *names)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(drain) drain = drain_begin(planner->cluster, &planner->options->drain);

    return drain_empty(&drain, list_from(names->items, names->count)) &&
           (names->count == 1 || !strands_needlessly(&drain));
}

/* Adds the nodes that follow `first` in the queue, in runs that double while they succeed, since each trial
 * drains the whole wave. */
static void widen(const struct planner *planner, size_t first, struct pointers *names)
{
    const struct node *leader = planner->queue.items[first];
    size_t end = first + 1, next = first + 1, run = 1, misses = 0;
    size_t room =
        planner->options->max_unavailable - MIN(planner->down.count, planner->options->max_unavailable);

    while (end < planner->queue.count && node_zone(planner->queue.items[end]) == node_zone(leader) &&
           !node_unavailability(planner->queue.items[end]))
        end++;
    while (next < end && names->count < room && misses < MISSES_PER_WAVE) {
        size_t taken = MIN(run, MIN(end - next, room - names->count));
        for (size_t i = 0; i < taken; i++)
            pointers_add(names, name_of(planner->queue.items[next + i]));
        if (can_go_together(planner, names)) {
            next += taken;
            run *= 2;
            continue;
        }
        names->count -= taken;
        next += taken == 1;
        misses += taken == 1;
        run = 1;
    }
}

static void copy_keys(struct map *to, const struct map *from)
{
    MAP_EACH (entry, *from)
        map_put(to, entry->first, NULL, entry->value);
}

/* Gives the pods that have waited their place again. */
static LIST(pod) return_stranded(const struct planner *planner, struct drain *drain)
{
    struct pointers waiting = {0};

    VEC_EACH (move, drain->moves) {
        if (!move->why_pending)
            continue;
        pointers_add(&waiting, move->pod);
        cluster_schedule(planner->cluster, drain_profile(drain->options->config, move->replacement),
                         move->replacement, (struct decision_options){0}, &drain->random);
    }
    return pointers_to_list(&waiting);
}

static const struct node *without_cordon(const struct node *node)
{
    struct node copy = *node_steered(node_steered(node, TAINT_UNSCHEDULABLE, false), TAINT_DRAINING, false);

    copy.cordoned = false;
    return node_intern(&copy);
}

static void run_wave(struct planner *planner, atom_list names, bool begun)
{
    AUTO(drain) drain = drain_begin(planner->cluster, &planner->options->drain);
    AUTO(pointers) nodes = {0};
    size_t kept = 0;

    EACH (name, names)
        pointers_add(&nodes, node_called(planner, name));
    drain_empty(&drain, names);
    VEC_EACH (blocker, drain.blockers) /* only nodes that were begun get here with any */
        VEC_PUSH(planner->roll->blockers, *blocker);
    VEC_EACH (item, nodes) {
        const struct node *node = node_steered(begun ? without_cordon(*item) : *item, TAINT_OUTDATED, false);
        cluster_put(planner->cluster, node);
        if (!node_unavailability(node))
            map_remove(&planner->down, name_of(node), NULL);
    }
    VEC_PUSH(planner->roll->waves, (struct roll_wave){.nodes = names,
                                                      .zone = node_zone(nodes.items[0]),
                                                      .evictions = drain.moves.count,
                                                      .waiting = return_stranded(planner, &drain)});
    copy_keys(&planner->roll->warnings, &drain.warnings);
    copy_keys(&planner->roll->unknown, &drain.unknown);
    VEC_EACH (node, planner->queue) {
        if (!map_get(&drain.emptied, name_of(*node), NULL))
            planner->queue.items[kept++] = *node;
    }
    planner->queue.count = kept;
}

static bool is_done(const struct planner *planner)
{
    return planner->options->wave_limit && planner->roll->waves.count >= planner->options->wave_limit;
}

static bool has_room(const struct planner *planner)
{
    return planner->down.count < planner->options->max_unavailable;
}

/* Nodes that are down already take nothing more from the pool, so at the end they need no room. */
static bool only_down_nodes_remain(const struct planner *planner)
{
    return planner->queue.count > 0 && node_unavailability(planner->queue.items[0]);
}

/* One pass over the queue. A node that is blocked now may not be once others have moved. Returns whether
 * there was any wave. */
static bool run_pass(struct planner *planner)
{
    size_t waves_before = planner->roll->waves.count;

    for (size_t first = 0; first < planner->queue.count && !is_done(planner);) {
        const struct node *leader = planner->queue.items[first];
        AUTO(pointers) names = {0};
        pointers_add(&names, name_of(leader));
        if (!(has_room(planner) || only_down_nodes_remain(planner)) || !can_go_together(planner, &names)) {
            first++;
            continue;
        }
        if (!node_unavailability(leader))
            widen(planner, first, &names);
        run_wave(planner, list_from(names.items, names.count), false);
    }
    return planner->roll->waves.count > waves_before;
}

static void block_by_nodes_down(const struct planner *planner)
{
    MAP_EACH (entry, planner->down) {
        VEC_PUSH(planner->roll->blockers,
                 (struct blocker){.node = entry->first,
                                  .reason = BLOCKER_MAX_UNAVAILABLE,
                                  .detail = atom_format(
                                      "it is %s, and with %zu down no node may go: --max-unavailable is %zu",
                                      (const char *)entry->value, planner->down.count,
                                      planner->options->max_unavailable),
                                  .remedy = ATOM("bring it back, or raise --max-unavailable"),
                                  .may_clear = true});
    }
}

static void block_by_pods(const struct planner *planner, atom name)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(drain) drain = drain_begin(planner->cluster, &planner->options->drain);

    drain_empty(&drain, list_with(NULL, name));
    VEC_EACH (blocker, drain.blockers) {
        blocker->node = name;
        VEC_PUSH(planner->roll->blockers, *blocker);
    }
}

struct roll roll_plan(struct cluster *cluster, const struct roll_options *options)
{
    struct roll roll = {0};
    struct planner planner = {.cluster = cluster, .options = options, .roll = &roll};

    EACH (name, options->pool) {
        const char *why = node_unavailability(node_called(&planner, name));
        if (why)
            map_put(&planner.down, name, NULL, why);
    }
    EACH (name, options->outdated) {
        cluster_put(cluster, node_steered(node_called(&planner, name), TAINT_OUTDATED, true));
        pointers_add(&planner.queue, node_called(&planner, name));
    }
    VEC_SORT(planner.queue, compare_nodes);
    if (options->begun)
        run_wave(&planner, options->begun, true);
    while (!is_done(&planner) && run_pass(&planner))
        ;
    if (!is_done(&planner)) {
        if (planner.queue.count > 0 && !has_room(&planner) && !only_down_nodes_remain(&planner))
            block_by_nodes_down(&planner);
        VEC_EACH (node, planner.queue)
            block_by_pods(&planner, name_of(*node));
    }
    pointers_free(&planner.queue);
    map_free(&planner.down);
    return roll;
}
