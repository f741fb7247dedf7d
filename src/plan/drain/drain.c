/* The waves of a drain. Each takes the pods that their budgets let go, removes them all, and then places
 * their replacements, which restore the budgets for the next. */
#include "engine/budget.h"
#include "engine/owners.h"
#include "plan/drain/evictee.h"

struct evictees {
    struct evictee *items;
    size_t count, capacity;
};

/* What one wave may take. */
struct wave_rules {
    bool critical_too;
    bool stranding; /* it takes the pods that have no room, and leaves them pending */
};

/* What the wave has taken so far. */
struct wave {
    struct pointers members;
    struct map spent;  /* by budget */
    struct map states; /* by budget */
    struct map ready;  /* by workload */
    struct arena arena;
};

static void wave_free(struct wave *wave)
{
    pointers_free(&wave->members);
    map_free(&wave->spent);
    map_free(&wave->states);
    map_free(&wave->ready);
    arena_free(&wave->arena);
}

struct drain drain_begin(struct cluster *cluster, const struct drain_options *options)
{
    return (struct drain){.cluster = cluster, .options = options, .random = {options->seed}};
}

void drain_free(struct drain *drain)
{
    VEC_FREE(drain->moves);
    VEC_FREE(drain->blockers);
    VEC_FREE(drain->revisions);
    pointers_free(&drain->skipped);
    pointers_free(&drain->leaving);
    map_free(&drain->warnings);
    map_free(&drain->unknown);
    map_free(&drain->emptied);
    map_free(&drain->origins);
    map_free(&drain->standards);
    free(drain->closed.words);
}

static struct map *standards_of(struct drain *drain)
{
    return drain->options->standards ? drain->options->standards : &drain->standards;
}

static struct budget_state state_in_wave(struct drain *drain, struct wave *wave, const struct budget *budget)
{
    void **slot = map_slot(&wave->states, budget, NULL);

    if (!*slot) {
        struct budget_state *state = arena_alloc(&wave->arena, sizeof *state);
        *state = budget_measure(drain->cluster, budget, standards_of(drain));
        *slot = state;
    }
    return *(struct budget_state *)*slot;
}

static int64_t count_ready_siblings(struct drain *drain, const struct pod *pod)
{
    const struct workload *top = workload_of(drain->cluster, pod);
    const struct selector *selector =
        top && top->selector ? top->selector : selector_from_labels(pod->meta->labels);

    return cluster_count_pods(drain->cluster, query_in_namespace(pod->meta->namespace, selector, POD_READY));
}

/* Whether two of its pods could run at once. A volume that attaches to one node would hold the second up. */
static bool can_surge(const struct drain *drain, const struct evictee *evictee)
{
    const struct pod *pod = evictee->pod;

    if (!drain->options->surge || !pod->ready || !evictee->replaced || evictee->cannot_surge)
        return false;
    const struct workload *top = workload_of(drain->cluster, pod);
    if (!top || top->meta->kind != KIND_DEPLOYMENT)
        return false;
    EACH (mount, pod->shape->mounts) {
        const struct claim *claim =
            cluster_get(drain->cluster, KIND_CLAIM, pod->meta->namespace, mount->claim_name);
        if (!mount->ephemeral_claim && claim &&
            !(claim->access_modes & (ACCESS_READ_WRITE_MANY | ACCESS_READ_ONLY_MANY)))
            return false;
    }
    return true;
}

/* Takes the pod into the wave, if its budget allows and its workload keeps a Ready replica where it can. */
static void admit(struct drain *drain, struct wave *wave, struct evictee *evictee, struct wave_rules rules)
{
    const struct pod *pod = evictee->pod;
    const struct budget *budget = evictee->budget;
    bool serves = pod->ready && evictee->workload && controller_kind(pod->meta) != KIND_JOB;
    intptr_t siblings_taken = serves ? map_count_of(&wave->ready, evictee->workload, NULL) : 0;
    bool may_surge = !rules.stranding && siblings_taken == 0 && can_surge(drain, evictee);

    if (siblings_taken > 0 && count_ready_siblings(drain, pod) - siblings_taken <= 1)
        return;
    evictee->surged = may_surge && count_ready_siblings(drain, pod) == 1;
    if (budget) {
        struct budget_state state = state_in_wave(drain, wave, budget);
        intptr_t spent = map_count_of(&wave->spent, budget, NULL);
        if (!budget_lets_go_free(budget, state, pod)) {
            if (spent >= state.allowed && !(may_surge && spent < budget_with_surge(budget, state).allowed))
                return;
            evictee->surged |= spent >= state.allowed;
            map_add(&wave->spent, budget, NULL, 1);
        }
    }
    if (serves)
        map_add(&wave->ready, evictee->workload, NULL, 1);
    pointers_add(&wave->members, evictee);
}

/* Extra replicas come first, while every pod of the wave is still in its place. Returns whether all fit. */
static bool surge(struct drain *drain, const struct wave *wave)
{
    bool all_fit = true;

    VEC_EACH (member, wave->members) {
        struct evictee *evictee = (struct evictee *)*member;
        if (!evictee->surged)
            continue;
        evictee->replacement = drain_replacement(drain, evictee->pod);
        evictee->gone = drain_place(drain, evictee);
        evictee->cannot_surge = !evictee->gone;
        evictee->obstacle = (struct blocker){0};
        all_fit &= evictee->gone;
    }
    return all_fit;
}

static void leave_pending(struct drain *drain, struct evictee *evictee)
{
    drain_record(drain, (struct move){.pod = evictee->pod,
                                      .replacement = evictee->replacement,
                                      .why_pending = evictee->obstacle.detail,
                                      .pinned = evictee->pinned,
                                      .wave = drain->wave_count + 1});
    evictee->gone = true;
}

/* Returns whether any pod left. One that finds no room is put back. */
static bool run_wave(struct drain *drain, const struct wave *wave, struct wave_rules rules)
{
    bool all_surged = surge(drain, wave), any_left = false;

    VEC_EACH (member, wave->members) {
        const struct evictee *evictee = *member;
        if (!evictee->gone && all_surged)
            cluster_remove(drain->cluster, evictee->pod);
    }
    VEC_EACH (member, wave->members) {
        struct evictee *evictee = (struct evictee *)*member;
        if (evictee->gone || !all_surged)
            continue;
        evictee->replacement = evictee->replaced ? drain_replacement(drain, evictee->pod) : NULL;
        evictee->gone = evictee->replaced && drain_place(drain, evictee);
        if (!evictee->replaced ||
            (!evictee->gone && rules.stranding && evictee->obstacle.reason == BLOCKER_NO_ROOM))
            leave_pending(drain, evictee);
    }
    VEC_EACH (member, wave->members) {
        const struct evictee *evictee = *member;
        if (!evictee->gone)
            cluster_put(drain->cluster, evictee->pod);
        any_left |= evictee->gone;
    }
    drain->wave_count += any_left;
    return any_left;
}

/* Runs waves for as long as there are pods that the rules let go. Returns whether any left. */
static bool run_waves(struct drain *drain, struct evictees *evictees, struct wave_rules rules)
{
    bool any_left = false;

    for (;;) {
        AUTO(wave) wave = {0};
        VEC_EACH (evictee, *evictees) {
            bool roomless = evictee->obstacle.pod && evictee->obstacle.reason == BLOCKER_NO_ROOM;
            if (!evictee->gone && (rules.stranding ? roomless : !evictee->obstacle.pod) &&
                (rules.critical_too || !pod_is_critical(evictee->pod)))
                admit(drain, &wave, evictee, rules);
        }
        if (wave.members.count == 0)
            return any_left;
        any_left |= run_wave(drain, &wave, rules);
    }
}

/* A pod may lack room only until another has moved, as when it must sit beside that one. Pods that stay
 * without room go last, since they use up their budget for good. */
static void run_tier(struct drain *drain, struct evictees *evictees, bool critical_too)
{
    do {
        while (run_waves(drain, evictees, (struct wave_rules){.critical_too = critical_too})) {
            VEC_EACH (evictee, *evictees)
                evictee->obstacle = (struct blocker){0};
        }
    } while (
        drain->options->allow_pending &&
        run_waves(drain, evictees, (struct wave_rules){.critical_too = critical_too, .stranding = true}));
}

static atom budget_remedy(const struct drain *drain, const struct evictee *evictee, struct budget_state state)
{
    const struct workload *top = workload_of(drain->cluster, evictee->pod);
    bool surge_helps =
        top && top->meta->kind == KIND_DEPLOYMENT && budget_with_surge(evictee->budget, state).allowed > 0;

    if (state.expected == 0)
        return ATOM("give the budget a whole number as its minAvailable");
    if (!evictee->pod->ready)
        return ATOM("repair its pods, or set the budget's unhealthyPodEvictionPolicy to AlwaysAllow");
    if (surge_helps && !drain->options->surge)
        return ATOM("pass --surge to start an extra replica first, or relax the budget");
    if (surge_helps)
        return evictee->cannot_surge ? ATOM("make room for the extra replica, or relax the budget")
                                     : ATOM("relax the budget: an extra replica could not share its volume");
    if (budget_never_allows(evictee->budget, state))
        return ATOM("relax the budget, which allows no eviction even when all its pods are healthy");
    return ATOM("get its other pods running and Ready, or relax the budget");
}

static struct blocker held_by_budget(struct drain *drain, const struct evictee *evictee, struct map *unready)
{
    struct budget_state state = budget_measure(drain->cluster, evictee->budget, standards_of(drain));
    AUTO(buffer) detail = {0};

    budget_describe(evictee->budget, state, &detail);
    if (state.healthy < evictee->budget->current_healthy && drain->moves.count > 0)
        buffer_add(&detail, " once the pods before this one have gone");
    if (!map_get(unready, evictee->budget, NULL)) {
        const void *pod = budget_unready_pod(drain->cluster, evictee->budget);
        map_put(unready, evictee->budget, NULL, pod ? pod : evictee->budget);
    }
    if (map_get(unready, evictee->budget, NULL) != evictee->budget)
        buffer_format(&detail, "; %s is not Ready", object_name(map_get(unready, evictee->budget, NULL)));
    if (evictee->obstacle.pod)
        buffer_format(&detail, "; this pod has no room elsewhere: %s", evictee->obstacle.detail);
    return (struct blocker){.pod = evictee->pod,
                            .node = evictee->pod->node_name,
                            .reason = BLOCKER_DISRUPTION_BUDGET,
                            .detail = atom_from(detail.data),
                            .remedy = budget_remedy(drain, evictee, state),
                            .may_clear = !budget_never_allows(evictee->budget, state)};
}

static void block_the_rest(struct drain *drain, const struct evictees *evictees)
{
    AUTO(map) unready = {0}; /* by budget: one of its pods that is not Ready, or else the budget */

    VEC_EACH (evictee, *evictees) {
        bool could_wait = drain->options->allow_pending && evictee->obstacle.reason == BLOCKER_NO_ROOM;
        if (!evictee->gone)
            VEC_PUSH(drain->blockers, evictee->obstacle.pod && !could_wait
                                          ? evictee->obstacle
                                          : held_by_budget(drain, evictee, &unready));
    }
}

/* The Eviction API refuses a pod that has more than one. */
static bool find_budget(const struct drain *drain, struct evictee *evictee, struct blocker *blocker)
{
    const struct meta *meta = evictee->pod->meta;
    AUTO(pointers) budgets = {0};
    AUTO(buffer) names = {0};

    if (drain->options->disable_eviction || pod_bypasses_budgets(evictee->pod) ||
        map_get(&drain->origins, meta->namespace, meta->name)) /* its original's eviction has been paid for */
        return true;
    cluster_find_selecting(&drain->cluster->budgets, evictee->pod, &budgets);
    if (budgets.count <= 1) {
        evictee->budget = budgets.count ? budgets.items[0] : NULL;
        return true;
    }
    VEC_SORT(budgets, objects_compare);
    VEC_EACH (budget, budgets) {
        buffer_separate(&names, ", ");
        buffer_add(&names, object_name(*budget));
    }
    blocker->reason = BLOCKER_OVERLAPPING_BUDGETS;
    blocker->detail = atom_format("the API server evicts no pod that several budgets select: %s", names.data);
    blocker->remedy = ATOM("narrow their selectors until only one selects it");
    return false;
}

static bool is_chosen(const struct drain *drain, const struct pod *pod)
{
    return !drain->options->pod_selector || selector_matches(drain->options->pod_selector, pod->meta->labels);
}

static void sort_out(struct drain *drain, const struct pod *pod, struct evictees *evictees)
{
    const struct drain_options *options = drain->options;
    struct blocker blocker = {.pod = pod, .node = pod->node_name};
    enum fate fate = options->judge ? options->judge(options->context, pod, &blocker)
                                    : drain_judge(drain->cluster, options, pod, &blocker);
    struct evictee evictee = {.pod = pod, .replaced = fate == FATE_MOVES};

    if (fate == FATE_SKIPPED) {
        pointers_add(&drain->skipped, pod);
    } else if (fate == FATE_LEAVING) {
        pointers_add(&drain->leaving, pod);
        cluster_remove(drain->cluster, pod);
    } else if (fate == FATE_BLOCKS || !find_budget(drain, &evictee, &blocker)) {
        VEC_PUSH(drain->blockers, blocker);
    } else {
        evictee.workload = evictee.replaced ? workload_title(drain->cluster, pod) : NULL;
        drain_note_unknown(drain, pod);
        VEC_PUSH(*evictees, evictee);
    }
}

/* The scheduler takes important pods first. Among equals, large ones are the harder to fit. */
static int compare_evictees(const void *a, const void *b)
{
    const struct pod *first = ((const struct evictee *)a)->pod, *second = ((const struct evictee *)b)->pod;
    int order = COMPARE(second->shape->priority, first->shape->priority);

    if (!order)
        order = COMPARE(shape_amount(second->shape, ATOM("cpu")), shape_amount(first->shape, ATOM("cpu")));
    if (!order)
        order =
            COMPARE(shape_amount(second->shape, ATOM("memory")), shape_amount(first->shape, ATOM("memory")));
    return order ? order : objects_compare(&first, &second);
}

/* With the taint that the node controller adds, which spread constraints may honour. */
static void cordon(struct drain *drain, const struct host *host)
{
    const struct taint *taint =
        taint_intern(&(struct taint){.key = TAINT_UNSCHEDULABLE, .effect = EFFECT_NO_SCHEDULE});
    struct node node = *host->node;

    node.cordoned = true;
    if (!list_has(node.taints, taint))
        node.taints = list_with(node.taints, taint);
    cluster_put(drain->cluster, node_intern(&node));
    map_put(&drain->emptied, host->name, NULL, host->name);
}

/* Slots may have changed since the last call. */
static void find_closed_slots(struct drain *drain)
{
    free(drain->closed.words);
    drain->closed.word_count = drain->cluster->nodes.present.word_count;
    drain->closed.words = xcalloc(drain->closed.word_count, sizeof *drain->closed.words);
    MAP_EACH (entry, drain->emptied) {
        const struct host *host = cluster_host(drain->cluster, entry->first);
        if (host)
            bitset_set(drain->closed, host->slot, true);
    }
}

bool drain_empty(struct drain *drain, atom_list node_names)
{
    size_t blockers_before = drain->blockers.count;
    AUTO(pointers) pods = {0};
    struct evictees evictees = {0};

    EACH (name, node_names) {
        const struct host *host = cluster_host(drain->cluster, name);
        ASSERT(host);
        if (map_get(&drain->emptied, name, NULL))
            continue;
        cordon(drain, host);
        VEC_EACH (pod, host->pods) {
            if (is_chosen(drain, *pod))
                pointers_add(&pods, *pod);
        }
    }
    find_closed_slots(drain);
    drain_rests_on(drain, KIND_POD);
    VEC_SORT(pods, objects_compare);
    VEC_EACH (pod, pods)
        sort_out(drain, *pod, &evictees);
    VEC_SORT(evictees, compare_evictees);
    VEC_EACH (evictee, evictees) { /* what a budget expects must be counted before any of its pods has left */
        if (evictee->budget && !map_get(standards_of(drain), evictee->budget, NULL))
            budget_measure(drain->cluster, evictee->budget, standards_of(drain));
    }
    run_tier(drain, &evictees, false);
    run_tier(drain, &evictees, true);
    block_the_rest(drain, &evictees);
    VEC_FREE(evictees);
    return drain->blockers.count == blockers_before;
}

static void truncate_map(struct map *map, size_t count)
{
    while (map->count > count)
        map_remove(map, map->items[map->count - 1].first, map->items[map->count - 1].second);
}

static void forget_origin(struct drain *drain, const struct move *move)
{
    if (move->replacement)
        map_remove(&drain->origins, move->replacement->meta->namespace, move->replacement->meta->name);
}

static void roll_back(struct drain *drain, const struct drain *before)
{
    while (drain->revisions.count > before->revisions.count) {
        struct drain_revision revision = drain->revisions.items[--drain->revisions.count];
        const struct meta *meta = revision.move.replacement->meta;
        forget_origin(drain, &drain->moves.items[revision.position]);
        drain->moves.items[revision.position] = revision.move;
        forget_origin(drain, &revision.move);
        map_add(&drain->origins, meta->namespace, meta->name, (intptr_t)revision.position + 1);
    }
    while (drain->moves.count > before->moves.count)
        forget_origin(drain, &drain->moves.items[--drain->moves.count]);
    drain->skipped.count = before->skipped.count;
    drain->leaving.count = before->leaving.count;
    drain->wave_count = before->wave_count;
    truncate_map(&drain->warnings, before->warnings.count);
    truncate_map(&drain->unknown, before->unknown.count);
    truncate_map(&drain->emptied, before->emptied.count);
}

bool drain_try(struct drain *drain, atom_list node_names)
{
    AUTO(whatif) whatif = whatif_begin(drain->cluster);
    const struct drain before = *drain; /* only its counts are read */

    drain->blockers.count = 0;
    if (!drain_empty(drain, node_names)) {
        roll_back(drain, &before);
        return false;
    }
    whatif_keep(&whatif);
    return true;
}

void drain_skip_finished(struct drain *drain)
{
    MAP_EACH (entry, drain->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod_is_finished(pod) && map_get(&drain->emptied, pod->node_name, NULL) && is_chosen(drain, pod))
            pointers_add(&drain->skipped, pod);
    }
    VEC_SORT(drain->skipped, objects_compare);
}
