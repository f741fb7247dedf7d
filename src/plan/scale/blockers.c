#include "plan/scale/blockers.h"

#include "engine/budget.h"
#include "engine/owners.h"
#include "plan/drain/drain.h"
#include "plan/replacement.h"

static bool lists(const char *list, const char *name)
{
    for (list = atom_text(list); *(list += strspn(list, ", ")); list += strcspn(list, ", ")) {
        if (strcspn(list, ", ") == strlen(name) && strncmp(list, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

static struct scale_pin pin(enum pin_reason reason, atom subject)
{
    return (struct scale_pin){.reason = reason, .subject = subject};
}

static struct scale_pin by_controller(const struct scale_planner *planner, const struct pod *pod,
                                      struct replacement replacement)
{
    if (replacement.absence == ABSENCE_NO_CONTROLLER)
        return pin(PIN_NO_CONTROLLER, NULL);
    if (planner->options->keep_custom_controllers && replacement.doubts & DOUBT_CUSTOM_CONTROLLER)
        return pin(PIN_CUSTOM_CONTROLLER, pod->meta->controller->kind);
    return pin(PIN_NONE, NULL);
}

static bool has_too_few_replicas(const struct scale_planner *planner, const struct pod *pod)
{
    const struct workload *owner =
        planner->options->min_replicas ? controller_of(planner->cluster, pod) : NULL;

    return owner &&
           (owner->meta->kind == KIND_REPLICA_SET || owner->meta->kind == KIND_REPLICATION_CONTROLLER) &&
           owner->replicas < planner->options->min_replicas;
}

static struct scale_pin by_local_storage(const struct scale_planner *planner, const struct pod *pod)
{
    atom safe = labels_get(pod->meta->annotations,
                           ATOM("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"));

    EACH (volume, planner->options->keep_local_storage ? pod->shape->local_volumes : NULL) {
        if (!lists(safe, atom_text(volume)))
            return pin(PIN_LOCAL_STORAGE, volume);
    }
    return pin(PIN_NONE, NULL);
}

static bool is_guarded_system_pod(const struct scale_planner *planner, const struct pod *pod)
{
    const struct scale_options *options = planner->options;

    return options->keep_system_pods && pod->meta->namespace == ATOM("kube-system") &&
           (options->ignore_timers ||
            (planner->request->now_s - pod->meta->created_s) * SECOND_MS < options->system_pod_timeout_ms);
}

static struct scale_pin by_budgets(const struct scale_planner *planner, const struct pod *pod)
{
    AUTO(pointers) budgets = {0};
    /* Whether a surge would get past the budget is for the drain planner to say. */
    bool may_surge = planner->options->surge && workload_may_surge(workload_of(planner->cluster, pod));

    if (planner->request->unknown_kinds & KIND_BIT(KIND_BUDGET))
        return pin(PIN_UNKNOWN_BUDGETS, NULL);
    cluster_find_selecting(&planner->cluster->budgets, pod, &budgets);
    if (budgets.count == 0 && is_guarded_system_pod(planner, pod))
        return pin(PIN_SYSTEM_POD, NULL);
    VEC_EACH (budget, budgets) {
        if (!budget_allows_now(planner->cluster, *budget, pod) && !may_surge)
            return pin(PIN_BUDGET, object_name(*budget));
    }
    return pin(PIN_NONE, NULL);
}

static struct scale_pin pin_of(const struct scale_planner *planner, const struct pod *pod)
{
    struct replacement replacement = replacement_judge(pod, planner->request->unknown_kinds);
    atom safe = labels_get(pod->meta->annotations, ANNOTATION_SAFE_TO_EVICT);
    const struct label *wish = wish_to_stay(pod->meta);
    struct scale_pin found = {0};

    if (pod->unreadable)
        return pin(PIN_UNREADABLE, pod->unreadable);
    if (wish)
        return pin(PIN_NOT_SAFE_TO_EVICT, atom_format("%s=%s", strchr(wish->key, '/') + 1, wish->value));
    if (scale_holds_gang_together(planner->cluster, pod))
        return pin(PIN_GANG, gang_name(pod_gang(pod)));
    /* No annotation waives these two, which the drain planner has to leave out of account. */
    if (replacement.doubts & DOUBT_DEVICES)
        return pin(PIN_DEVICES, NULL);
    if (replacement.doubts & DOUBT_VOLUMES)
        return pin(PIN_UNKNOWN_VOLUMES, NULL);
    if (safe != ATOM("true")) {
        found = by_controller(planner, pod, replacement);
        found = found.reason ? found : by_local_storage(planner, pod);
        found = found.reason ? found : by_budgets(planner, pod);
    }
    if (!found.reason && pod_is_last_ready(planner->cluster, pod))
        return pin(PIN_LAST_READY, NULL);
    return !found.reason && has_too_few_replicas(planner, pod) ? pin(PIN_FEW_REPLICAS, NULL) : found;
}

struct scale_pin scale_find_pin(const struct scale_planner *planner, const struct host *host)
{
    struct scale_pin first = {0};

    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        /* Even a daemon's stand-in hides how much of the node is used. */
        bool counts = pod->unreadable || scale_must_move(planner->options, pod) ||
                      scale_holds_gang_together(planner->cluster, pod);
        if (!counts || scale_is_stand_in(pod) || (first.pod && objects_compare(&first.pod, &pod) < 0))
            continue;
        struct scale_pin found = pin_of(planner, pod);
        if (found.reason) {
            first = found;
            first.pod = pod;
        }
    }
    return first;
}
