#include "cluster/disruption.h"

#include "cluster/workloads.h"

enum { DELETION_TIMEOUT_S = 120 }; /* after which an evicted pod that has not gone counts again */

static int64_t portion_of(const struct tree *budget, const char *path, int64_t total)
{
    int64_t number = tree_integer(budget, path);

    return strchr(atom_text(tree_text(budget, path)), '%') ? (number * total + 99) / 100 : number;
}

int64_t desired_healthy(const struct tree *budget, int64_t expected_pods)
{
    if (tree_at(budget, "spec.minAvailable"))
        return portion_of(budget, "spec.minAvailable", expected_pods);
    return MAX(0, expected_pods - portion_of(budget, "spec.maxUnavailable", expected_pods));
}

static int64_t expected_pods_of(const struct store *store, const struct tree *budget,
                                const struct pointers *pods)
{
    const struct tree *least = tree_at(budget, "spec.minAvailable");
    AUTO(pointers) workloads = {0};
    int64_t sum = 0;

    if (least && least->type == DOC_NUMBER)
        return (int64_t)pods->count;
    VEC_EACH (pod, *pods) {
        const struct tree *workload = top_owner_of(store, *pod);
        if (!pointers_has(&workloads, workload))
            sum += tree_integer(workload, "spec.replicas");
        pointers_add(&workloads, workload);
    }
    return sum;
}

/* Returns whether some eviction is still to be seen. */
static bool sync_budget(struct store *store, const struct tree *budget)
{
    const struct tree *noted = tree_at(budget, "status.disruptedPods"), *disrupted = NULL;
    AUTO(pointers) pods = {0};
    int64_t healthy = 0;

    EACH (pod, store_list(store, "Pod")) {
        if (!selects(budget, pod))
            continue;
        pointers_add(&pods, pod);
        if (!is_terminating(pod) &&
            time_at(noted, name_of(pod)) + DELETION_TIMEOUT_S > loop_unix_s(store_loop(store)))
            disrupted = tree_put(disrupted, name_of(pod), tree_get(noted, name_of(pod)));
        else
            healthy += is_serving(pod);
    }

    int64_t expected = expected_pods_of(store, budget, &pods), desired = desired_healthy(budget, expected);
    const struct tree *status = tree_get(budget, "status");
    status = tree_set(status, "observedGeneration", tree_at(budget, "metadata.generation"));
    status = tree_set(status, "expectedPods", tree_number(expected));
    status = tree_set(status, "currentHealthy", tree_number(healthy));
    status = tree_set(status, "desiredHealthy", tree_number(desired));
    status =
        tree_set(status, "disruptionsAllowed", tree_number(expected > 0 ? MAX(0, healthy - desired) : 0));
    status = tree_set(status, "disruptedPods", disrupted);
    if (status != tree_get(budget, "status"))
        store_put(store, "disruption", tree_put(budget, "status", status));
    return disrupted != NULL;
}

static int64_t reconcile(struct store *store, void *context)
{
    int64_t due_ms = INT64_MAX;

    (void)context;
    EACH (budget, store_list(store, "PodDisruptionBudget")) {
        if (sync_budget(store, budget))
            due_ms = loop_now_ms(store_loop(store)) + 5 * SECOND_MS;
    }
    return due_ms;
}

struct reconciler *disruption_controller_new(struct store *store)
{
    return reconciler_new(store, CHOICES("Pod", "PodDisruptionBudget"), reconcile, NULL);
}
