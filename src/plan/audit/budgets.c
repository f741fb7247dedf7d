#include "plan/audit/budgets.h"

#include "engine/budget.h"
#include "engine/owners.h"

/* Adds `count` to each budget that selects the pod. */
static void count_selected(const struct cluster *cluster, const struct pod *pod, int32_t count,
                           struct map *by_budget)
{
    AUTO(pointers) budgets = {0};

    if (count > 0)
        cluster_find_selecting(&cluster->budgets, pod, &budgets);
    VEC_EACH (budget, budgets)
        map_add(by_budget, *budget, NULL, count);
}

/* What the workloads under each budget ask for, which manifests state before there are any pods. */
static void count_replicas(const struct cluster *cluster, struct map *by_budget)
{
    for (enum kind kind = KIND_REPLICATION_CONTROLLER; kind <= KIND_DEPLOYMENT; kind++) {
        MAP_EACH (entry, cluster->objects[kind]) {
            const struct workload *workload = entry->value;
            bool is_revision = controller_kind(workload->meta) == KIND_DEPLOYMENT &&
                               controller_of(cluster, workload); /* its Deployment counts instead */
            if (workload->template && !workload->meta->deletion_s && !is_revision)
                count_selected(cluster, workload->template, workload->replicas, by_budget);
        }
    }
}

/* DaemonSets and Jobs have no number of replicas for a budget to go by. */
static void count_unscalable(const struct auditor *auditor, struct map *by_budget)
{
    VEC_EACH (item, auditor->podless) {
        const struct workload *workload = *item;
        if (workload->meta->kind == KIND_DAEMON_SET || workload->meta->kind == KIND_JOB)
            count_selected(auditor->cluster, workload->template, 1, by_budget);
    }
}

static atom budget_detail(const struct budget *budget, int32_t expected)
{
    struct portion rule = budget->max_unavailable.is_set ? budget->max_unavailable : budget->min_available;
    const char *field = budget->max_unavailable.is_set ? "maxUnavailable" : "minAvailable";

    if (budget->sync_failure)
        return atom_format("The disruption controller cannot work it out, so it allows no eviction: %s.",
                           budget->sync_failure);
    if (!rule.is_set)
        return ATOM("It sets neither minAvailable nor maxUnavailable, and so allows no eviction.");
    if (expected == 0)
        return atom_format(
            "Its %s needs a number of replicas, and its pods have no controller with one, so it "
            "allows no eviction.",
            field);
    return atom_format("With %s: %d%s and %d pod%s, it allows no eviction even when all are healthy.", field,
                       rule.number, rule.is_percent ? "%" : "", expected, plural((size_t)expected));
}

static atom budget_remedy(const struct budget *budget, int32_t expected)
{
    struct portion least = budget->min_available;

    if ((expected == 0 || budget->sync_failure) && (least.is_set || budget->max_unavailable.is_set))
        return ATOM("Set minAvailable to a whole number below the number of pods.");
    if (!least.is_set || budget->max_unavailable.is_set)
        return ATOM("Set maxUnavailable: 1.");
    if (least.is_percent && least.number == 100)
        return ATOM("Replace minAvailable with maxUnavailable: 1.");

    /* The fewest replicas of which the rest of a hundred per cent is a whole pod. */
    int64_t enough =
        least.is_percent ? (199 - least.number) / (100 - least.number) : (int64_t)least.number + 1;
    return atom_format("Run at least %s replicas, or replace minAvailable with maxUnavailable: 1.",
                       number_text(enough).text);
}

/* `pods` leaves out those that have finished or are leaving, which a status counts but which never recover.
 */
static void check_budget(const struct auditor *auditor, const struct budget *budget, int64_t pods,
                         int64_t replicas, bool awaits_unscalable)
{
    struct budget_state state = {.expected = (int32_t)MIN(MAX(pods, replicas), INT32_MAX - 1)};
    bool counts_pods =
        budget->min_available.is_set && !budget->min_available.is_percent && !budget->max_unavailable.is_set;
    AUTO(map) standards = {0};

    if (state.expected == 0 && (counts_pods || !awaits_unscalable))
        return; /* it guards nothing */
    if (!counts_pods && pods > 0)
        state = budget_measure(auditor->cluster, budget, &standards);
    if (!budget->min_available.is_set && !budget->max_unavailable.is_set)
        state.expected = 0;
    if (budget_never_allows(budget, state))
        auditor_report(auditor, (struct finding){.severity = SEVERITY_CRITICAL,
                                                 .kind = "PodDisruptionBudget",
                                                 .name = object_name(budget),
                                                 .detail = budget_detail(budget, state.expected),
                                                 .advice = budget_remedy(budget, state.expected)});
}

void check_budgets_allow(const struct auditor *auditor)
{
    AUTO(pointers) budgets = {0};
    AUTO(map) pods = {0};
    AUTO(map) replicas = {0};
    AUTO(map) unscalable = {0};

    cluster_list(auditor->cluster, KIND_BUDGET, &budgets);
    VEC_EACH (pod, auditor->pods)
        count_selected(auditor->cluster, *pod, !meta_of(*pod)->deletion_s, &pods);
    count_replicas(auditor->cluster, &replicas);
    count_unscalable(auditor, &unscalable);
    VEC_EACH (item, budgets) {
        const struct budget *budget = *item;
        /* A dump may hold a budget without all its pods. */
        if (budget->selector && auditor_covers(auditor, budget))
            check_budget(auditor, budget, MAX(map_count_of(&pods, budget, NULL), budget->current_healthy),
                         map_count_of(&replicas, budget, NULL), map_count_of(&unscalable, budget, NULL) > 0);
    }
}

static void check_overlap(const struct auditor *auditor, struct subject subject)
{
    AUTO(pointers) budgets = {0};
    AUTO(buffer) names = {0};

    cluster_find_selecting(&auditor->cluster->budgets, subject.pod, &budgets);
    if (budgets.count < 2)
        return;
    VEC_SORT(budgets, objects_compare);
    for (size_t i = 0; i < budgets.count; i++)
        list_name(&names, meta_of(budgets.items[i])->name, i, budgets.count);

    atom detail =
        atom_format("Budgets %s select %s, and the API server refuses to evict a pod that has more than one.",
                    names.data, subject.object == subject.pod ? "it" : "its pods");
    auditor_report_on(
        auditor, subject.object,
        (struct finding){.severity = SEVERITY_CRITICAL,
                         .detail = detail,
                         .advice = "Delete all but one of the budgets, or narrow their selectors."});
}

void check_budgets_overlap(const struct auditor *auditor)
{
    auditor_each_subject(auditor, check_overlap);
}
