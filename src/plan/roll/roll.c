#include "plan/roll/roll.h"

#include "engine/holds.h"
#include "engine/owners.h"
#include "plan/relocate.h"
#include "plan/roll/width.h"

/* Finding the widest wave takes dozens of trials, and each drains the whole wave. In pods that are moved: */
enum {
    ROLL_WORK = 100000,       /* for the waves themselves and the trials together */
    LEAST_TRIAL_WORK = 15000, /* however large the pool */
};

struct planner {
    struct cluster *cluster;
    const struct roll_options *options;
    struct roll *roll;
    struct pointers queue; /* nodes, in the order in which they should go */
    struct map down;       /* names of the pool's unavailable nodes */
    struct width_search search;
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

LIST(pod) roll_left_on(const struct cluster *cluster, const struct drain_options *options, atom_list nodes)
{
    struct pointers left = {0};

    EACH (name, options->pod_selector ? nodes : NULL) {
        const struct host *host = cluster_host(cluster, name);
        for (size_t i = 0; host && i < host->pods.count; i++) {
            const struct pod *pod = host->pods.items[i];
            if (!pod_is_daemon(pod) && !pod_is_mirror(pod) &&
                !selector_matches(options->pod_selector, pod->meta->labels))
                pointers_add(&left, pod);
        }
    }
    VEC_SORT(left, objects_compare);
    return pointers_to_list(&left);
}

void roll_free(struct roll *roll)
{
    VEC_FREE(roll->waves);
    VEC_FREE(roll->blockers);
    VEC_FREE(roll->stoppages);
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
static void find_needless_waits(struct drain *drain, struct faults *faults)
{
    AUTO(map) stranded_on = {0};

    VEC_EACH (move, drain->moves) {
        if (!move->why_pending)
            continue;
        if (!move->pinned) {
            faults->roomless++;
            map_add(&faults->nodes, (move->preemptor ? move->preemptor : move->pod)->node_name, NULL, 1);
            continue;
        }
        const struct workload *workload = workload_of(drain->cluster, move->pod);
        void **node = map_slot(&stranded_on, workload_title(drain->cluster, move->pod), NULL);
        const struct selector *selector = workload ? workload->selector : NULL;
        if (*node && *node != move->pod->node_name &&
            (!selector || cluster_count_pods(drain->cluster, query_in_namespace(move->pod->meta->namespace,
                                                                                selector, POD_READY)) == 0))
            map_add(&faults->nodes, move->pod->node_name, NULL, 1);
        *node = (void *)move->pod->node_name;
    }
}

static bool empty_together(struct drain *drain, atom_list names, struct faults *faults)
{
    drain_empty(drain, names);
    VEC_EACH (blocker, drain->blockers)
        map_add(&faults->nodes, blocker->node, NULL, 1);
    if (list_count(names) > 1) {
        VEC_EACH (condition,
                  drain->conditions) /* an operator that gives way for one node may well not for two */
            map_add(&faults->nodes, condition->node, NULL, 1);
        find_needless_waits(drain, faults);
    }
    faults->roomless += faults->roomless > 0 ? drain->blockers.count : 0; /* those that wait use up budgets */
    return faults->nodes.count == 0;
}

static bool try_wave(void *context, atom_list names)
{
    const struct planner *planner = context;
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(drain) drain = drain_begin(planner->cluster, &planner->options->drain);
    AUTO(faults) faults = {0};

    return empty_together(&drain, names, &faults);
}

static struct span span_from(const struct planner *planner, size_t first)
{
    const struct node *leader = planner->queue.items[first];
    size_t most = planner->options->max_unavailable, end = first + 1;

    if (node_unavailability(leader))
        return (struct span){planner->queue.items + first, 1, 1};
    size_t room = most - MIN(planner->down.count, most);
    while (end < planner->queue.count && end - first < room + MISSES_PER_WAVE &&
           node_zone(planner->queue.items[end]) == node_zone(leader) &&
           !node_unavailability(planner->queue.items[end]))
        end++;
    return (struct span){planner->queue.items + first, end - first, MIN(room, end - first)};
}

static void copy_keys(struct map *to, const struct map *from)
{
    MAP_EACH (entry, *from)
        map_put(to, entry->first, NULL, entry->value);
}

static struct decision decide(void *context, const struct displaced *waiting)
{
    struct drain *drain = context;

    return cluster_decide(drain->cluster, waiting->profile, waiting->pod, (struct decision_options){0},
                          &drain->random);
}

static struct gang_plan decide_gang(void *context, const struct displaced *waiting)
{
    struct drain *drain = context;

    return gang_decide(drain->cluster, waiting->profile, waiting->pod, (struct decision_options){0}, false,
                       &drain->random);
}

static void settled(void *context, const struct displaced *waiting, const struct decision *decision)
{
    (void)context, (void)waiting, (void)decision;
}

/* Gives the pods that have waited their place again. */
static LIST(pod) return_stranded(const struct planner *planner, struct drain *drain)
{
    const struct relocator relocator = {
        .cluster = planner->cluster, .context = drain, .decide = decide, .settled = settled};
    VEC(struct displaced) queue = {0};
    struct pointers waiting = {0};

    VEC_EACH (move, drain->moves) {
        if (!move->why_pending)
            continue;
        pointers_add(&waiting, move->pod);
        if (pod_is_guard(move->pod) && !move->preemptor) {
            if (!node_called(planner, move->pod->node_name)->cordoned)
                cluster_put(planner->cluster, move->pod);
            continue;
        }
        VEC_PUSH(queue,
                 (struct displaced){.pod = move->replacement,
                                    .decide_gang = decide_gang,
                                    .profile = config_profile_or_first(
                                        drain->options->config, move->replacement->shape->scheduler_name)});
    }
    relocate_all(&relocator, queue.items, queue.count);
    VEC_FREE(queue);
    return pointers_to_list(&waiting);
}

static const struct node *without_cordon(const struct node *node)
{
    struct node copy = *node_steered(node_steered(node, TAINT_UNSCHEDULABLE, false), TAINT_DRAINING, false);

    copy.cordoned = false;
    return node_intern(&copy);
}

/* `model` guards a static pod elsewhere. */
static const struct pod *guard_like(const struct pod *model, atom node_name)
{
    struct pod guard = *pod_on_node(model, node_name);
    struct meta meta = *model->meta;

    meta.name =
        atom_format("%.*s%s", (int)(strlen(meta.name) - strlen(model->node_name)), meta.name, node_name);
    guard.meta = meta_intern(&meta);
    return pod_intern(&guard);
}

static bool has_static_pod(const struct host *host, atom namespace)
{
    VEC_EACH (pod, host->pods) {
        if (pod_is_mirror(*pod) && meta_of(*pod)->namespace == namespace)
            return true;
    }
    return false;
}

/* Those that an earlier run evicted come back with the node, unless its cordon is someone else's. */
static void restore_guards(struct cluster *cluster, const struct node *before, const struct pointers *models)
{
    const struct host *host = cluster_host(cluster, name_of(before));
    const struct roll_record *record = before->marks.roll;

    if (node_unavailability(host->node) ||
        (before->cordoned && (!record || !record->cordoned || record->keeps_drain)))
        return;
    VEC_EACH (model, *models) {
        if (!has_static_pod(host, meta_of(*model)->namespace))
            continue;
        const struct pod *guard = guard_like(*model, host->name);
        if (!cluster_current(cluster, guard))
            cluster_put(cluster, guard);
    }
}

static void restore_all_guards(struct cluster *cluster, const struct pointers *nodes)
{
    AUTO(pointers) models = {0};

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        if (pod_is_guard(entry->value) && pod_state(entry->value) == POD_READY)
            pointers_add(&models, entry->value);
    }
    VEC_EACH (node, *nodes)
        restore_guards(cluster, *node, &models);
}

/* A wave's nodes are near the head of the queue, so the rest need no look. */
static void dequeue(struct pointers *queue, const struct map *names)
{
    size_t kept = 0, seen = 0;

    for (; seen < queue->count && seen - kept < names->count; seen++) {
        if (!map_get(names, name_of(queue->items[seen]), NULL))
            queue->items[kept++] = queue->items[seen];
    }
    if (seen < queue->count)
        memmove(queue->items + kept, queue->items + seen, (queue->count - seen) * sizeof *queue->items);
    queue->count -= seen - kept;
}

/* Changes nothing unless the nodes can go together, or have begun to. */
static bool run_wave(struct planner *planner, atom_list names, bool begun, struct faults *faults)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(drain) drain = drain_begin(planner->cluster, &planner->options->drain);
    AUTO(pointers) nodes = {0};

    EACH (name, names)
        pointers_add(&nodes, node_called(planner, name));
    if (!empty_together(&drain, names, faults) && !begun)
        return false;
    whatif_keep(&whatif);
    VEC_EACH (blocker, drain.blockers) /* only nodes that were begun get here with any */
        VEC_PUSH(planner->roll->blockers, *blocker);
    VEC_EACH (item, nodes) {
        const struct node *node = node_steered(begun ? without_cordon(*item) : *item, TAINT_OUTDATED, false);
        cluster_put(planner->cluster, node);
        if (!node_unavailability(node))
            map_remove(&planner->down, name_of(node), NULL);
    }
    LIST(pod) left = roll_left_on(planner->cluster, drain.options, names);
    VEC_PUSH(planner->roll->waves, (struct roll_wave){.nodes = names,
                                                      .left = left,
                                                      .zone = node_zone(node_called(planner, names[0])),
                                                      .evictions = drain.moves.count,
                                                      .waiting = return_stranded(planner, &drain)});
    if (begun)
        restore_all_guards(planner->cluster, &nodes);
    VEC_EACH (stoppage, drain.stoppages) {
        stoppage->wave = (int)planner->roll->waves.count;
        VEC_PUSH(planner->roll->stoppages, *stoppage);
    }
    copy_keys(&planner->roll->warnings, &drain.warnings);
    copy_keys(&planner->roll->unknown, &drain.unknown);
    dequeue(&planner->queue, &drain.emptied);
    width_note_wave(&planner->search, drain.moves.count);
    return true;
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

static bool run_new_wave(void *planner, atom_list names, struct faults *faults)
{
    return run_wave(planner, names, false, faults);
}

static bool run_wave_from(struct planner *planner, size_t first)
{
    struct span span = span_from(planner, first);
    size_t width = width_run_wave(&planner->search, span);
    atom warning =
        ATOM("the search for wide waves stopped at its limit, so some may be narrower than they could be");

    if (width > 0 && width < span.room && planner->search.is_hurried)
        map_put(&planner->roll->warnings, warning, NULL, warning);
    return width > 0;
}

/* One pass over the queue. A node that is blocked now may not be once others have moved. Returns whether
 * there was any wave. */
static bool run_pass(struct planner *planner)
{
    size_t waves_before = planner->roll->waves.count;

    for (size_t first = 0; first < planner->queue.count && !is_done(planner);) {
        if (!(has_room(planner) || only_down_nodes_remain(planner)) || !run_wave_from(planner, first))
            first++;
    }
    return planner->roll->waves.count > waves_before;
}

static void block_by_nodes_down(const struct planner *planner)
{
    MAP_EACH (entry, planner->down) {
        VEC_PUSH(planner->roll->blockers,
                 (struct blocker){.node = entry->first,
                                  .reason = BLOCKER_MAX_UNAVAILABLE,
                                  .detail = atom_format("it is %s, and with %zu down no node may go",
                                                        (const char *)entry->value, planner->down.count),
                                  .limit = planner->options->max_unavailable,
                                  .remedy = REMEDY_RESTORE_NODE,
                                  .may_clear = true});
    }
}

static void block_by_pods(const struct planner *planner, atom name)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(drain) drain = drain_begin(planner->cluster, &planner->options->drain);

    drain_empty(&drain, list_with(NULL, name));
    copy_keys(&planner->roll->unknown, &drain.unknown);
    VEC_EACH (blocker, drain.blockers) {
        blocker->node = name;
        VEC_PUSH(planner->roll->blockers, *blocker);
    }
}

struct roll roll_plan(struct cluster *cluster, const struct roll_options *options)
{
    struct roll roll = {0};
    AUTO(drain_memory) memory = drain_memory_begin();
    AUTO(faults) accepted = {0};
    struct roll_options sharing = *options;
    struct planner planner = {.cluster = cluster,
                              .options = &sharing,
                              .roll = &roll,
                              .search = {.cluster = cluster,
                                         .memory = &memory,
                                         .context = &planner,
                                         .try_wave = try_wave,
                                         .run_wave = run_new_wave,
                                         .trial_work = ROLL_WORK,
                                         .width = options->max_unavailable}};

    sharing.drain.memory = &memory;
    holds_seal(cluster, options->begun, false);
    EACH (name, options->pool) {
        const char *why = node_unavailability(node_called(&planner, name));
        if (why)
            map_put(&planner.down, name, NULL, why);
    }
    EACH (name, options->outdated) {
        cluster_put(cluster, node_steered(node_called(&planner, name), TAINT_OUTDATED, true));
        pointers_add(&planner.queue, node_called(&planner, name));
        planner.search.trial_work -= (int64_t)cluster_host(cluster, name)->pods.count;
    }
    planner.search.trial_work =
        options->work_limit ? options->work_limit : MAX(planner.search.trial_work, LEAST_TRIAL_WORK);
    VEC_SORT(planner.queue, compare_nodes);
    if (options->begun)
        run_wave(&planner, options->begun, true, &accepted);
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
