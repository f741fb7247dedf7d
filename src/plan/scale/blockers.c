/* The pods that keep a node from being removed, however much room there is elsewhere. */
#include "engine/budget.h"
#include "engine/owners.h"
#include "plan/scale/planner.h"

#define SAFE_TO_EVICT "cluster-autoscaler.kubernetes.io/safe-to-evict"

static bool lists(const char *list, const char *name)
{
    for (list = atom_text(list); *(list += strspn(list, ", ")); list += strcspn(list, ", ")) {
        if (strcspn(list, ", ") == strlen(name) && strncmp(list, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

static atom by_controller(const struct planner *planner, const struct pod *pod)
{
    const struct owner *owner = pod->meta->controller;
    enum kind kind = controller_kind(pod->meta);

    if (!owner)
        return ATOM("has no controller");
    if (planner->options->keep_custom_controllers && kind != KIND_REPLICA_SET && kind != KIND_JOB &&
        kind != KIND_REPLICATION_CONTROLLER && kind != KIND_STATEFUL_SET)
        return atom_format("is controlled by a %s, which may not replace it", owner->kind);
    return NULL;
}

static atom by_replica_count(const struct planner *planner, const struct pod *pod)
{
    const struct workload *owner =
        planner->options->min_replicas ? controller_of(planner->cluster, pod) : NULL;
    enum kind kind = controller_kind(pod->meta);

    if (owner && (kind == KIND_REPLICA_SET || kind == KIND_REPLICATION_CONTROLLER) &&
        owner->replicas < planner->options->min_replicas)
        return ATOM("has fewer replicas than --min-replica-count");
    return NULL;
}

static atom by_local_storage(const struct planner *planner, const struct pod *pod)
{
    atom safe = labels_get(pod->meta->annotations, ATOM(SAFE_TO_EVICT "-local-volumes"));

    EACH (volume, planner->options->keep_local_storage ? pod->shape->local_volumes : NULL) {
        if (!lists(safe, atom_text(volume)))
            return atom_format("has local storage in volume %s", atom_text(volume));
    }
    return NULL;
}

static bool is_guarded_system_pod(const struct planner *planner, const struct pod *pod)
{
    const struct scale_options *options = planner->options;

    return options->keep_system_pods && pod->meta->namespace == ATOM("kube-system") &&
           (options->ignore_timers ||
            (planner->request->now_s - pod->meta->created_s) * SECOND_MS < options->system_pod_timeout_ms);
}

static bool is_spent(const struct planner *planner, const struct budget *budget, const struct pod *pod)
{
    AUTO(map) standards = {0};
    struct budget_state state = {budget->expected_pods, budget->desired_healthy, budget->current_healthy,
                                 budget->disruptions_allowed};

    if (!budget->has_status)
        state = budget_measure(planner->cluster, budget, &standards);
    return state.allowed < 1 && !pod_bypasses_budgets(pod) && !budget_lets_go_free(budget, state, pod);
}

static atom by_budgets(const struct planner *planner, const struct pod *pod)
{
    AUTO(pointers) budgets = {0};

    if (planner->request->unknown_kinds & KIND_BIT(KIND_BUDGET))
        return ATOM("may have a disruption budget: they are unknown");
    cluster_find_selecting(&planner->cluster->budgets, pod, &budgets);
    if (budgets.count == 0 && is_guarded_system_pod(planner, pod))
        return ATOM("is a system pod without a disruption budget");
    VEC_EACH (budget, budgets) {
        if (is_spent(planner, *budget, pod))
            return atom_format("has budget %s, which allows no eviction now", object_name(*budget));
    }
    return NULL;
}

/* What the drain planner has to leave out of account. */
static atom by_the_unknown(const struct planner *planner, const struct pod *pod)
{
    if (pod->shape->has_resource_claims)
        return ATOM("has resource claims, for which berth cannot find room");
    if (pod->shape->mounts &&
        planner->request->unknown_kinds & (KIND_BIT(KIND_CLAIM) | KIND_BIT(KIND_VOLUME)))
        return ATOM("has volumes that are unknown");
    return NULL;
}

static atom why_it_blocks(const struct planner *planner, const struct pod *pod)
{
    static atom (*const rules[])(const struct planner *, const struct pod *) = {by_controller,
                                                                                by_local_storage, by_budgets};
    atom safe = labels_get(pod->meta->annotations, ATOM(SAFE_TO_EVICT));
    atom why =
        safe == ATOM("false") ? ATOM("is annotated safe-to-evict=false") : by_the_unknown(planner, pod);

    for (size_t i = 0; i < COUNT_OF(rules) && !why && safe != ATOM("true"); i++)
        why = rules[i](planner, pod);
    return why ? why : by_replica_count(planner, pod);
}

atom scale_find_blocker(const struct planner *planner, const struct host *host)
{
    const struct pod *first = NULL;
    atom reason = NULL;

    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        if (!scale_must_move(planner->options, pod) || (first && objects_compare(&first, &pod) < 0))
            continue;
        atom why = why_it_blocks(planner, pod);
        if (why) {
            first = pod;
            reason = why;
        }
    }
    return first ? atom_format("pod %s %s", object_name(first), reason) : NULL;
}
