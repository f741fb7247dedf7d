#include "plan/simulate/simulator.h"

#include "base/work.h"
#include "engine/gang/gang.h"
#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "plan/admission/admission.h"
#include "plan/gates.h"
#include "plan/prospect.h"
#include "plan/relocate.h"
#include "plan/simulate/late_obstacles.h"

/* Each round places at least one pod, so only a long chain of affinities needs many. */
enum { ROUND_LIMIT = 1000 };

struct queued_pod {
    struct placing placing; /* retained */
    uint32_t order;         /* in which it was queued */
    uint32_t victim;        /* one more than its place in `preempted`, if it replaces a victim; else 0 */
    uint64_t tried_at;      /* `changes` when it last failed; 0 if it has not been tried */
    float size;             /* the largest share that it takes of an added node */
    bool dropped;           /* it has left the cluster */
    bool ended;             /* so has a hook, which is still reported */
};

static void index_place(struct simulator *simulator, size_t place)
{
    const struct meta *meta = simulator->queue.items[place].placing.pod->meta;

    if (!simulator->queue.items[place].dropped)
        map_put(&simulator->places, meta->namespace, meta->name, (void *)(place + 1));
}

void simulator_add(struct simulator *simulator, const struct pod *pod, atom from)
{
    VEC_PUSH(simulator->queue,
             (struct queued_pod){.placing = {.pod = value_retain(pod), .from = value_retain(from)},
                                 .order = (uint32_t)simulator->queue.count});
    if (simulator->places.count > 0)
        index_place(simulator, simulator->queue.count - 1);
}

static struct queued_pod *find_queued(struct simulator *simulator, const struct pod *pod)
{
    if (simulator->places.count == 0) {
        for (size_t place = 0; place < simulator->queue.count; place++)
            index_place(simulator, place);
    }

    intptr_t place = map_count_of(&simulator->places, pod->meta->namespace, pod->meta->name);
    struct queued_pod *queued = place > 0 ? &simulator->queue.items[place - 1] : NULL;
    return queued && !queued->dropped && !queued->ended ? queued : NULL;
}

bool simulator_has(struct simulator *simulator, const struct pod *pod)
{
    return find_queued(simulator, pod) != NULL;
}

atom simulator_message(struct simulator *simulator, const struct pod *pod)
{
    const struct queued_pod *queued = find_queued(simulator, pod);

    return queued ? queued->placing.message : NULL;
}

/* By priority, then the oldest first. Of those that do not exist yet, DaemonSets' go first, since each has
 * only one node to go to. */
static int compare_queued(const void *a, const void *b)
{
    const struct queued_pod *left = a, *right = b;
    const struct pod *first = left->placing.pod, *second = right->placing.pod;
    int64_t first_s = first->meta->created_s, second_s = second->meta->created_s;

    if (first->shape->priority != second->shape->priority)
        return COMPARE(second->shape->priority, first->shape->priority);
    if (first_s != second_s)
        return COMPARE(first_s ? first_s : INT64_MAX, second_s ? second_s : INT64_MAX);
    if (first_s)
        return objects_compare(&first, &second);
    if (pod_is_daemon(first) != pod_is_daemon(second))
        return pod_is_daemon(first) ? -1 : 1;
    return COMPARE(left->order, right->order);
}

static void sort_queue(struct simulator *simulator, int (*compare)(const void *, const void *))
{
    VEC_SORT(simulator->queue, compare);
    map_free(&simulator->places);
    map_free(&simulator->failures);
}

void simulator_sort(struct simulator *simulator)
{
    sort_queue(simulator, compare_queued);
}

static void note_change(struct simulator *simulator, bool frees_room)
{
    simulator->changes++;
    if (frees_room)
        simulator->freed_at = simulator->changes;
    map_free(&simulator->failures);
}

void simulator_note_deletions(struct simulator *simulator)
{
    struct simulation *simulation = simulator->simulation;

    VEC_EACH (deletion, simulator->expansion->journal.deleted) {
        struct queued_pod *queued = find_queued(simulator, deletion->pod);
        if (queued && queued->victim) /* its controller no longer wants it, so it lacks no room */
            simulation->preempted.items[queued->victim - 1].is_unwanted = true;
        if (queued)
            queued->dropped = true;
        if (deletion->cause != DELETION_WITHDRAWN)
            pointers_add(deletion->cause == DELETION_REVISED ? &simulation->retired : &simulation->scaled_in,
                         value_retain(deletion->pod));
        lingering_add(&simulator->lingering, simulator->setting->cluster, deletion,
                      simulator->setting->now_s);
        note_change(simulator, true);
    }
}

/* A pod that runs may let its controller delete and make others. */
static void follow_controller(struct simulator *simulator, const struct pod *placed)
{
    struct journal *journal = &simulator->expansion->journal;

    expansion_note(simulator->expansion, placed);
    simulator_note_deletions(simulator);
    VEC_EACH (pod, journal->made)
        simulator_add(simulator, *pod, NULL);
    journal_clear(journal);
}

/* One try at the pod that has a place in the queue. */
struct turn {
    struct simulator *simulator;
    size_t place;
    bool may_preempt;
    struct decision decided; /* with its gang; otherwise it has no host */
};

/* A victim's replacement waits at the end of the queue, behind the pods that were there first. */
static void preempted(void *context, struct displaced *victim, struct replacement prospect)
{
    struct simulator *simulator = ((const struct turn *)context)->simulator;
    const struct pod *pod = victim->original, *by = victim->preemptor->pod;
    struct cluster *cluster = simulator->setting->cluster;
    struct simulation *simulation = simulator->simulation;
    struct queued_pod *queued = find_queued(simulator, pod);

    ASSERT(simulator->queue.items);
    expansion_note(simulator->expansion, pod_on_node(pod, NULL));
    if (queued) { /* it was placed only in this simulation, so it simply waits again */
        VALUE_ASSIGN(queued->placing.pod, pod_make_claims(cluster, pod_on_node(pod, NULL)));
        cluster_put(cluster, queued->placing.pod);
        VALUE_ASSIGN(queued->placing.claims, NULL);
        queued->tried_at = 0;
        return;
    }

    bool is_replaced = prospect.outcome != REPLACEMENT_NOTHING && prospect.maker != MAKER_KUBELET;
    VEC_PUSH(simulation->preempted,
             (struct victim){.pod = value_retain(pod), .by = value_retain(by), .is_replaced = is_replaced});
    if (!is_replaced)
        return;
    const struct pod *replacement = admission_judge_pod(cluster, replacement_make(cluster, pod, NULL));
    cluster_put(cluster, replacement);
    simulator_add(simulator, replacement, NULL);
    simulator->queue.items[simulator->queue.count - 1].victim = (uint32_t)simulation->preempted.count;
}

/* An earlier pod that failed since the last change, and that the engine cannot tell from this one. */
static const struct queued_pod *failed_twin(const struct simulator *simulator,
                                            const struct queued_pod *queued)
{
    const struct pod *pod = queued->placing.pod;
    intptr_t place = map_count_of(&simulator->failures, pod->shape, pod->meta->labels);
    const struct queued_pod *twin = place > 0 ? &simulator->queue.items[place - 1] : NULL;
    bool is_alike = twin && !twin->victim == !queued->victim &&
                    pods_fare_alike(simulator->setting->cluster, twin->placing.pod, pod);

    return is_alike ? twin : NULL;
}

static void note_failure(struct simulator *simulator, size_t place, atom message)
{
    struct queued_pod *queued = &simulator->queue.items[place];
    const struct pod *pod = queued->placing.pod;

    VALUE_ASSIGN(queued->placing.message, message);
    queued->tried_at = simulator->changes;
    if (!map_get(&simulator->failures, pod->shape, pod->meta->labels))
        map_add(&simulator->failures, pod->shape, pod->meta->labels, (intptr_t)place + 1);
}

static struct decision_options options_for(const struct setting *setting, bool may_preempt)
{
    return (struct decision_options){.preempt = may_preempt, .explain = true, .now_s = setting->now_s};
}

static struct decision decide(void *context, const struct displaced *displaced)
{
    const struct turn *turn = context;
    struct setting *setting = turn->simulator->setting;

    if (turn->decided.host)
        return turn->decided;

    struct decision decision = cluster_decide(setting->cluster, displaced->profile, displaced->pod,
                                              options_for(setting, turn->may_preempt), &setting->random);
    atom conflict =
        late_obstacle(setting, (struct placement){displaced->profile, displaced->pod, decision.host});

    turn->simulator->queue.items[turn->place].placing.is_stalled = conflict != NULL;
    return conflict ? (struct decision){.message = conflict} : decision;
}

static void settled(void *context, const struct displaced *displaced, const struct decision *decision)
{
    const struct turn *turn = context;
    struct placing *placing = &turn->simulator->queue.items[turn->place].placing;

    if (!decision->host) {
        note_failure(turn->simulator, turn->place, decision->message);
        return;
    }
    note_change(turn->simulator, decision->victims || placing->pod->nominated_node);
    VALUE_ASSIGN(placing->pod, displaced->pod);
    VALUE_ASSIGN(placing->message, NULL);
    VALUE_ASSIGN(placing->claims, pod_held_claims(turn->simulator->setting->cluster, displaced->pod));
    placing->is_stalled = false;
}

/* Its controller keeps asking, and a quota may have room by now. */
static void ask_again(struct simulator *simulator, struct placing *placing)
{
    struct cluster *cluster = simulator->setting->cluster;

    if (!pod_refused(placing->pod))
        return;
    VALUE_ASSIGN(placing->pod, admission_judge_pod(cluster, placing->pod));
    cluster_put(cluster, placing->pod);
    if (!pod_refused(placing->pod) && pod_gang(placing->pod)) /* its gang may be complete now */
        note_change(simulator, false);
}

static bool take_turn(struct turn turn, struct displaced *next)
{
    const struct setting *setting = turn.simulator->setting;

    return relocate(
        &(struct relocator){setting->cluster, setting->unknown_kinds, &turn, decide, settled, preempted},
        next);
}

static size_t place_of(const struct simulator *simulator, const struct queued_pod *queued)
{
    return (size_t)(queued - simulator->queue.items);
}

/* Controllers hear of it only once all its pods are placed. Returns whether they are. */
static bool carry_out(struct simulator *simulator, const struct gang_plan *plan)
{
    atom conflict = NULL;
    AUTO(pointers) placed = {0};

    VEC_EACH (placement, plan->placements)
        conflict = conflict ? conflict : late_obstacle(simulator->setting, *placement);
    if (conflict || plan->result < GANG_FITS_BY_PREEMPTION) {
        VEC_EACH (pod, plan->waiting) {
            struct queued_pod *queued = find_queued(simulator, *pod);
            if (!queued)
                continue;
            queued->placing.is_stalled = conflict != NULL;
            note_failure(simulator, place_of(simulator, queued), conflict ? conflict : plan->message);
        }
        return false;
    }
    VEC_EACH (placement, plan->placements) {
        struct displaced next = {.pod = placement->pod, .profile = placement->profile};
        struct decision decided = {.host = placement->host,
                                   .victims = placed.count == 0 ? plan->victims : NULL};

        if (!find_queued(simulator, placement->pod)) /* it was not asked about, but goes with the others */
            simulator_add(simulator, placement->pod, NULL);

        const struct queued_pod *queued = find_queued(simulator, placement->pod);
        take_turn((struct turn){simulator, place_of(simulator, queued), .decided = decided}, &next);
        pointers_add(&placed, next.pod);
    }
    VEC_EACH (pod, placed)
        follow_controller(simulator, *pod);
    return true;
}

static bool is_waiting(const struct queued_pod *queued)
{
    return !queued->dropped && !queued->ended && !queued->placing.pod->node_name;
}

/* The queue may grow. */
static bool try_pod(struct simulator *simulator, size_t place, bool may_preempt)
{
    struct setting *setting = simulator->setting;
    struct queued_pod *queued = &simulator->queue.items[place];

    ask_again(simulator, &queued->placing);

    const struct queued_pod *twin = failed_twin(simulator, queued);
    struct displaced next = {.pod = queued->placing.pod,
                             .profile = setting_profile(setting, queued->placing.pod)};
    atom known_failure = twin ? twin->placing.message : gate_message(next.profile, next.pod);

    if (pod_refused(next.pod))
        known_failure = pod_refused(next.pod);
    if (known_failure) {
        queued->placing.is_stalled = twin && twin->placing.is_stalled;
        note_failure(simulator, place, known_failure);
        return false;
    }

    may_preempt &= !queued->victim;
    if (gang_is_forming(setting->cluster, next.pod)) {
        AUTO(gang_plan) plan = gang_decide(setting->cluster, next.profile, next.pod,
                                           options_for(setting, may_preempt), false, &setting->random);
        warn_of_idle_fields(setting, &plan.gang);
        if (!gang_plan_goes_alone(&plan) && !carry_out(simulator, &plan))
            return false;
        if (!is_waiting(&simulator->queue.items[place])) /* or else it is surplus, and keeps its turn */
            return true;
    }
    if (!take_turn((struct turn){simulator, place, .may_preempt = may_preempt}, &next))
        return false;
    follow_controller(simulator, next.pod);
    return true;
}

static bool deserves_a_try(struct simulator *simulator, const struct queued_pod *queued)
{
    const struct shape *shape = queued->placing.pod->shape;

    if (!is_waiting(queued) || queued->tried_at == simulator->changes)
        return false;
    if (queued->tried_at < simulator->freed_at || shape->affinity || shape->spreads ||
        pod_gang(queued->placing.pod))
        return true;
    return !setting_profile(simulator->setting, queued->placing.pod)->system_default_spreads;
}

void simulator_run(struct simulator *simulator)
{
    AUTO(work) work = work_begin("placing pods");

    for (size_t round = 0; round < ROUND_LIMIT; round++) {
        uint64_t changes = simulator->changes;
        for (size_t place = 0; place < simulator->queue.count; place++) {
            work_count(place, simulator->queue.count, "pods");
            if (deserves_a_try(simulator, &simulator->queue.items[place])) {
                cluster_prefetch(simulator->setting->cluster, &simulator->queue.items[place],
                                 sizeof(struct queued_pod), simulator->queue.count - place);
                try_pod(simulator, place, true);
            }
            value_sweep();
        }
        if (simulator->changes != changes)
            continue;
        if (!lingering_end(&simulator->lingering, simulator->setting->cluster))
            return;
        note_change(simulator, true);
    }
    warnings_add(&simulator->setting->warnings,
                 "stopped after %d rounds, so some pending pods might still fit", ROUND_LIMIT);
}

void simulator_run_briefly(struct simulator *simulator, size_t first)
{
    size_t end = simulator->queue.count;

    for (size_t turn = 0; turn < 2 * (end - first); turn++) { /* pods beyond a gang's minimum follow it */
        size_t place = first + turn % (end - first);
        if (deserves_a_try(simulator, &simulator->queue.items[place])) /* it may have gone with its gang */
            try_pod(simulator, place, true);
        value_sweep();
    }
    for (size_t place = first; place < end; place++) {
        simulator->queue.items[place].ended = true;
        relocate_remove(simulator->setting->cluster, simulator->queue.items[place].placing.pod);
    }
    note_change(simulator, true);
}

static void keep_one_more(struct simulator *simulator, const struct node *model)
{
    struct cluster *cluster = simulator->setting->cluster;
    size_t serial = simulator->simulation->added_nodes.count;
    AUTO(pointers) daemons = {0};
    atom name;

    do
        name = atom_format("%s-new-%zu", model->meta->name, ++serial);
    while (nodes_find(&cluster->nodes, name));

    const struct node *node = expand_node_like(cluster, model, name);
    expand_daemons(cluster, node, &daemons, &simulator->setting->warnings);
    pointers_add(&simulator->simulation->added_nodes, value_retain(node));
    note_change(simulator, true);
    VEC_EACH (daemon, daemons) {
        cluster_put(simulator->setting->cluster, *daemon);
        simulator_add(simulator, *daemon, NULL);
        try_pod(simulator, simulator->queue.count - 1, false);
    }
}

/* Large pods go first, and small ones then fill the gaps. */
static int compare_sizes(const void *a, const void *b)
{
    const struct queued_pod *first = a, *second = b;

    if (first->size != second->size)
        return COMPARE(second->size, first->size);
    return compare_queued(a, b);
}

static float largest_share(const struct pod *pod, const struct node *node)
{
    float largest = 0;

    EACH (request, pod->shape->requests)
        largest = MAX(largest, (float)request->amount /
                                   (float)MAX(resources_get(node->allocatable, request->resource), 1));
    return largest;
}

static bool add_nodes_once(struct simulator *simulator, const struct node *model)
{
    const struct pointers *added = &simulator->simulation->added_nodes;
    size_t before = added->count;
    AUTO(map) hopeless = {0}; /* gangs, which the cluster keeps alive */

    for (size_t place = 0; place < simulator->queue.count && added->count < ADDED_NODE_LIMIT; place++) {
        const struct queued_pod *queued = &simulator->queue.items[place];
        const struct pod *pod = queued->placing.pod;
        value_sweep();
        if (!is_waiting(queued) || pod_is_daemon(pod) ||
            gate_message(setting_profile(simulator->setting, pod), pod) || failed_twin(simulator, queued))
            continue;
        if (gang_is_forming(simulator->setting->cluster, pod) && map_get(&hopeless, pod_gang(pod), NULL))
            continue;
        if (try_pod(simulator, place, false))
            continue;

        pod = simulator->queue.items[place].placing.pod;
        size_t count = pod_refused(pod) ? 0
                                        : count_nodes_needed(simulator->setting, model, pod,
                                                             ADDED_NODE_LIMIT - added->count);
        for (size_t i = 0; i < count; i++)
            keep_one_more(simulator, model);
        if (!(count > 0 && try_pod(simulator, place, false)) && pod_gang(pod))
            map_put(&hopeless, pod_gang(pod), NULL, pod_gang(pod));
    }
    return added->count > before;
}

void simulator_add_nodes(struct simulator *simulator, const struct node *model)
{
    VEC_EACH (queued, simulator->queue)
        queued->size = largest_share(queued->placing.pod, model);
    sort_queue(simulator, compare_sizes);
    while (add_nodes_once(simulator, model))
        ;
    if (simulator->simulation->added_nodes.count == ADDED_NODE_LIMIT)
        warnings_add(&simulator->setting->warnings, "stopped adding nodes at the limit of %d",
                     ADDED_NODE_LIMIT);
    simulator_sort(simulator);
    note_change(simulator, true); /* so that the pods that are left may preempt, and get whole messages */
    simulator_run(simulator);
}

void simulator_free(struct simulator *simulator)
{
    struct simulation *simulation = simulator->simulation;

    VEC_EACH (queued, simulator->queue) {
        struct placings *list = queued->placing.pod->node_name ? &simulation->placed : &simulation->pending;
        queued->placing.refused = pod_refused(queued->placing.pod) != NULL;
        if (queued->victim)
            VALUE_ASSIGN(simulation->preempted.items[queued->victim - 1].moved_to,
                         queued->placing.pod->node_name);
        if (queued->victim || queued->dropped)
            placing_release(&queued->placing);
        else
            VEC_PUSH(*list, queued->placing);
    }
    VEC_FREE(simulator->queue);
    VEC_EACH (placing, simulator->held_back)
        VEC_PUSH(simulation->pending, *placing);
    VEC_FREE(simulator->held_back);
    lingering_free(&simulator->lingering);
    map_free(&simulator->failures);
    map_free(&simulator->places);
}
