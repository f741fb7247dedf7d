#include "plan/drain/budgets.h"

#include "engine/owners.h"
#include "plan/drain/record.h"

struct budget_state drain_measure(struct drain *drain, const struct budget *budget)
{
    return budget_measure(drain->cluster, budget, &drain_memory_of(drain)->standards);
}

static bool may_recover(const struct evictee *evictee, struct budget_state state)
{
    if (evictee->budget
            ->sync_failure) /* one that has worked may only have missed a controller for a moment */
        return state.expected > 0 && !budget_operator(evictee->budget);
    /* A guard that is away with its node is not among the pods that its budget expects. */
    state.expected += pod_is_guard(evictee->pod) && state.expected > 0;
    return !budget_never_allows(evictee->budget, state);
}

static enum blocker_remedy budget_remedy(const struct drain *drain, const struct evictee *evictee,
                                         struct budget_state state)
{
    const struct workload *top = workload_of(drain->cluster, evictee->pod);
    bool surge_helps = workload_may_surge(top) && budget_with_surge(evictee->budget, state).allowed > 0;

    if (state.expected == 0 || evictee->budget->sync_failure)
        return REMEDY_WHOLE_MIN_AVAILABLE;
    if (!evictee->pod->ready)
        return REMEDY_EVICT_UNHEALTHY;
    if (surge_helps && !drain->options->surge)
        return REMEDY_SURGE;
    if (surge_helps)
        return evictee->cannot_surge ? REMEDY_MAKE_ROOM_FOR_SURGE : REMEDY_RELAX_FOR_VOLUME;
    if (!may_recover(evictee, state))
        return REMEDY_RELAX_BUDGET;
    return REMEDY_HEAL_OTHER_PODS;
}

/* `unready` keeps, by budget, one of its pods that is not Ready, or else the budget. */
static struct blocker blocked_by_budget(struct drain *drain, const struct evictee *evictee,
                                        struct map *unready)
{
    struct budget_state state = drain_measure(drain, evictee->budget);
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
                            .may_clear = may_recover(evictee, state)};
}

static bool is_held_by_budget(const struct drain *drain, const struct evictee *evictee)
{
    return !evictee->gone && evictee->budget &&
           (!evictee->obstacle.pod || (drain->options->allow_pending && evictee_could_wait(evictee)));
}

bool drain_suppose_lifts(struct drain *drain, struct evictees *evictees)
{
    enum lifting lifting = drain->options->lifting;
    AUTO(map) unready = {0};
    bool any = false;

    VEC_EACH (evictee, *evictees) {
        if (!lifting || !is_held_by_budget(drain, evictee) || !budget_operator(evictee->budget))
            continue;
        struct blocker blocker = blocked_by_budget(drain, evictee, &unready);
        const struct owner *owner = budget_operator(evictee->budget);
        if (blocker.may_clear && lifting != LIFT_ANY)
            continue;
        blocker.detail = atom_format("the operator of %s %s to lift its budget for pod %s: %s", owner->kind,
                                     owner->name, object_name(evictee->pod), blocker.detail);
        evictee->condition = blocker;
        evictee->budget = NULL;
        any = true;
    }
    return any;
}

void drain_conclude(struct drain *drain, const struct evictees *evictees)
{
    AUTO(map) unready = {0};

    VEC_EACH (evictee, *evictees) {
        if (!evictee->gone) {
            VEC_PUSH(drain->blockers, is_held_by_budget(drain, evictee)
                                          ? blocked_by_budget(drain, evictee, &unready)
                                          : evictee->obstacle);
        } else if (evictee->condition.pod) {
            VEC_PUSH(drain->conditions, evictee->condition);
            drain_lacks(drain, ATOM("Operator"), ATOM("an operator's consent"));
            drain_warn(drain, "once %s is cordoned, it is up to %s", evictee->pod->node_name,
                       evictee->condition.detail);
        }
    }
}
