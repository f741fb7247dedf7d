/* budget.h: what a PodDisruptionBudget allows, worked out from the cluster's pods as the disruption
 * controller would, so that it holds for manifests without a status and inside a what-if. */
#pragma once
#include "engine/cluster.h"

struct budget_state {
    int32_t expected, desired, healthy;
    int32_t allowed; /* evictions of Ready pods */
};

/* `standards` remembers how many pods each budget expects, which a drain does not change. It starts empty. */
struct budget_state budget_measure(struct cluster *cluster, const struct budget *budget,
                                   struct map *standards);

/* Gives each budget that lacks a status the one that the disruption controller would write. */
void budgets_fill_status(struct cluster *cluster);

/* Whether the Eviction API would let the pod go as things stand: by the status, if the budget has one. */
bool budget_allows_now(struct cluster *cluster, const struct budget *budget, const struct pod *pod);

/* The same budget once a workload has one more replica, and that is Ready. */
struct budget_state budget_with_surge(const struct budget *budget, struct budget_state state);

bool budget_never_allows(const struct budget *budget, struct budget_state state); /* even with all healthy */

const struct pod *budget_unready_pod(struct cluster *cluster, const struct budget *budget); /* or NULL */

/* The custom resource that controls the budget, and whose operator may change it on seeing a cordon; or NULL.
 */
const struct owner *budget_operator(const struct budget *budget);

/* Whether the Eviction API lets the pod go without looking at budgets at all. */
bool pod_bypasses_budgets(const struct pod *pod);

/* Whether the pod may go without using up an eviction: unhealthyPodEvictionPolicy. */
bool budget_lets_go_free(const struct budget *budget, struct budget_state state, const struct pod *pod);

/* "budget shop/web (minAvailable: 2) needs 2 healthy pods and has 2" */
void budget_describe(const struct budget *budget, struct budget_state state, struct buffer *out);
