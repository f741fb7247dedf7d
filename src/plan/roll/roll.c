#include "plan/roll/roll.h"

#include "engine/holds.h"
#include "engine/owners.h"
#include "plan/relocate.h"

enum { MISSES_PER_WAVE = 16 }; /* after so many nodes that cannot join, a wave is taken to be full */

/* Finding the widest wave takes dozens of trials, and each drains the whole wave. In pods that are moved: */
enum {
    ROLL_WORK = 100000,            /* for the waves themselves and the trials together */
    LEAST_TRIAL_WORK = 15000,      /* however large the pool */
    PODS_FOR_A_TRIAL_POD = 8,      /* past the limit, waves earn trials at this rate */
    SEARCHED_NODES_FOR_A_POD = 32, /* in a search for victims */
    MOST_NARROWINGS = 6,
};

struct planner {
    struct cluster *cluster;
    const struct roll_options *options;
    struct roll *roll;
    struct pointers queue; /* nodes, in the order in which they should go */
    struct map down;       /* names of the pool's unavailable nodes */
    bool is_tight;         /* the last wave had fewer nodes than it had room for */

    int64_t trial_work; /* what is left for trials */
    bool is_hurried;    /* that has run out once, so waves are found by narrowing */
    size_t width;       /* of the wave to try next, once it is hurried */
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

/* What keeps some nodes from going together. */
struct faults {
    struct map nodes;
    size_t roomless; /* pods that some other node could take if it had room */
};

static void faults_free(struct faults *faults)
{
    map_free(&faults->nodes);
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

static size_t pods_on(const struct planner *planner, atom name)
{
    return cluster_host(planner->cluster, name)->pods.count;
}

/* A pod counts each time that it is tried, and at least once. Every node has to be tried alone at worst, so
 * that is free. */
static void charge_trial(struct planner *planner, const struct pointers *names,
                         const struct drain_memory *before)
{
    struct drain_memory *memory = planner->options->drain.memory;
    int64_t pods = 0;

    if (names->count == 1)
        return;
    VEC_EACH (name, *names)
        pods += (int64_t)pods_on(planner, *name) + 1;
    planner->trial_work -= MAX(pods, memory->attempts - before->attempts) +
                           (before->effort.nodes_left - memory->effort.nodes_left) / SEARCHED_NODES_FOR_A_POD;
    memory->effort = before->effort; /* that is for the waves which count */
    planner->is_hurried |= planner->trial_work < 0;
}

static bool can_go_together(struct planner *planner, const struct pointers *names)
{
    const struct drain_memory before = *planner->options->drain.memory; /* only its counts are read */
    struct whatif whatif = whatif_begin(planner->cluster);
    AUTO(drain) drain = drain_begin(planner->cluster, &planner->options->drain);
    AUTO(faults) faults = {0};
    bool can = empty_together(&drain, list_from(names->items, names->count), &faults);

    whatif_free(&whatif);
    charge_trial(planner, names, &before);
    return can;
}

/* The nodes from `first` on that could share a wave, and how many of them may. */
struct span {
    size_t first, end, room;
};

static struct span span_from(const struct planner *planner, size_t first)
{
    const struct node *leader = planner->queue.items[first];
    size_t most = planner->options->max_unavailable, end = first + 1;

    if (node_unavailability(leader))
        return (struct span){first, end, 1};
    size_t room = most - MIN(planner->down.count, most);
    while (end < planner->queue.count && end - first < room + MISSES_PER_WAVE &&
           node_zone(planner->queue.items[end]) == node_zone(leader) &&
           !node_unavailability(planner->queue.items[end]))
        end++;
    return (struct span){first, end, MIN(room, end - first)};
}

static void add_names(const struct planner *planner, size_t from, size_t count, struct pointers *names)
{
    for (size_t i = from; i < from + count; i++)
        pointers_add(names, name_of(planner->queue.items[i]));
}

/* Adds the nodes that follow the first, in runs that double while they succeed, since each trial drains the
 * whole wave. */
static void widen(struct planner *planner, struct span span, struct pointers *names)
{
    size_t next = span.first + 1, run = 1, misses = 0;

    while (next < span.end && names->count < span.room && misses < MISSES_PER_WAVE) {
        size_t taken = MIN(run, MIN(span.end - next, span.room - names->count));
        add_names(planner, next, taken, names);
        if (can_go_together(planner, names)) {
            next += taken;
            run *= 2;
            continue;
        }
        names->count -= taken;
        if (planner->is_hurried)
            return;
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
    planner->trial_work += planner->is_hurried ? (int64_t)drain.moves.count / PODS_FOR_A_TRIAL_POD + 1 : 0;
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

/* Drops the nodes at fault, but not the first. If room is short, it drops only enough of the last to make
 * that room, and more after each failure. */
static void narrow(const struct planner *planner, const struct faults *faults, unsigned failures,
                   struct pointers *names)
{
    size_t excess = faults->roomless > 0 ? faults->roomless << 2 * failures : SIZE_MAX, kept = 0;

    for (size_t i = names->count; i-- > 1 && excess > 0;) {
        if (!map_get(&faults->nodes, names->items[i], NULL))
            continue;
        excess -= MIN(excess, pods_on(planner, names->items[i]));
        names->items[i] = NULL;
    }
    VEC_EACH (name, *names) {
        if (*name)
            names->items[kept++] = *name;
    }
    names->count = kept < names->count && failures < MOST_NARROWINGS ? kept : (kept + 1) / 2;
}

/* A failure leaves in `names` the next to try. */
static bool run_or_narrow(struct planner *planner, struct pointers *names, unsigned failures)
{
    const struct drain_memory before = *planner->options->drain.memory; /* only its counts are read */
    AUTO(faults) faults = {0};

    if (run_wave(planner, list_from(names->items, names->count), false, &faults))
        return true;
    charge_trial(planner, names, &before);
    narrow(planner, &faults, failures, names);
    return false;
}

/* Runs as many of the nodes as it finds can go together, and leaves those in `names`. */
static bool run_narrowing(struct planner *planner, struct pointers *names)
{
    for (unsigned failures = 0;; failures++) {
        bool is_last = names->count == 1;

        if (run_or_narrow(planner, names, failures))
            return true;
        if (is_last)
            return false;
    }
}

static bool can_go_alone(struct planner *planner, size_t position)
{
    AUTO(pointers) name = {0};

    add_names(planner, position, 1, &name);
    return can_go_together(planner, &name);
}

/* Starts from the width that has been working, or from twice that if it can afford to fail. */
static bool run_wave_hastily(struct planner *planner, struct span span, struct pointers *names)
{
    size_t guess = MIN(planner->width * (planner->trial_work >= 0 ? 2 : 1), span.room);

    add_names(planner, span.first, guess, names);
    if ((guess > 1 && !can_go_alone(planner, span.first)) || !run_narrowing(planner, names))
        return false;
    planner->width = MAX(names->count, names->count < guess ? guess / 2 : planner->width);
    return true;
}

/* The widest wave usually works, and is tried first unless the last one fell short. */
static bool run_widest_wave(struct planner *planner, struct span span, struct pointers *names)
{
    if (!planner->is_tight || span.room == 1) {
        add_names(planner, span.first, span.room, names);
        if (run_or_narrow(planner, names, 0))
            return true;
    }
    if (span.room == 1 || !can_go_alone(planner, span.first))
        return false;
    if (!planner->is_hurried) {
        names->count = 0;
        add_names(planner, span.first, 1, names);
        widen(planner, span, names);
        planner->is_tight = names->count < span.room;
    }

    bool ran = run_narrowing(planner, names);
    planner->width = names->count;
    return ran;
}

static bool run_wave_from(struct planner *planner, size_t first)
{
    struct span span = span_from(planner, first);
    AUTO(pointers) names = {0};
    atom warning =
        ATOM("the search for wide waves stopped at its limit, so some may be narrower than they could be");

    if (!(planner->is_hurried ? run_wave_hastily : run_widest_wave)(planner, span, &names))
        return false;
    if (planner->is_hurried && names.count < span.room)
        map_put(&planner->roll->warnings, warning, NULL, warning);
    return true;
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
                              .trial_work = ROLL_WORK,
                              .width = options->max_unavailable};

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
        planner.trial_work = MAX(planner.trial_work - (int64_t)pods_on(&planner, name), LEAST_TRIAL_WORK);
    }
    if (options->work_limit)
        planner.trial_work = options->work_limit;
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
