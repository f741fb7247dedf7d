#include "plan/drain/waves.h"

#include "engine/budget.h"
#include "engine/owners.h"
#include "plan/drain/record.h"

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

    if (siblings_taken > 0 && workload_ready_pods(drain->cluster, pod) - siblings_taken <= 1)
        return;
    evictee->surged = may_surge && workload_ready_pods(drain->cluster, pod) == 1;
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

static enum blocker_remedy budget_remedy(const struct drain *drain, const struct evictee *evictee,
                                         struct budget_state state)
{
    const struct workload *top = workload_of(drain->cluster, evictee->pod);
    bool surge_helps =
        top && top->meta->kind == KIND_DEPLOYMENT && budget_with_surge(evictee->budget, state).allowed > 0;

    if (state.expected == 0)
        return REMEDY_WHOLE_MIN_AVAILABLE;
    if (!evictee->pod->ready)
        return REMEDY_EVICT_UNHEALTHY;
    if (surge_helps && !drain->options->surge)
        return REMEDY_SURGE;
    if (surge_helps)
        return evictee->cannot_surge ? REMEDY_MAKE_ROOM_FOR_SURGE : REMEDY_RELAX_FOR_VOLUME;
    if (budget_never_allows(evictee->budget, state))
        return REMEDY_RELAX_BUDGET;
    return REMEDY_HEAL_OTHER_PODS;
}

static struct blocker blocked_by_budget(struct drain *drain, const struct evictee *evictee,
                                        struct map *unready)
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
                                          : blocked_by_budget(drain, evictee, &unready));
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

void drain_run_waves(struct drain *drain, struct evictees *evictees)
{
    VEC_SORT(*evictees, compare_evictees);
    VEC_EACH (evictee,
              *evictees) { /* what a budget expects must be counted before any of its pods has left */
        if (evictee->budget && !map_get(standards_of(drain), evictee->budget, NULL))
            budget_measure(drain->cluster, evictee->budget, standards_of(drain));
    }
    run_tier(drain, evictees, false);
    run_tier(drain, evictees, true);
    block_the_rest(drain, evictees);
}
