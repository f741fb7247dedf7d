/* victim_budgets.h: what disruption budgets allow a preemption. It starts from their status, as
 * kube-scheduler does. */
#pragma once
#include "engine/cluster.h"

/* Each budget is read when it is first met, so meet it before any of its pods is removed in a what-if. */
struct allowances {
    struct cluster *cluster;
    struct map known; /* by budget: its allowance plus one, so that zero is stored too */
};

void allowances_free(struct allowances *allowances);

/* Adds the budgets that the pod's removal is charged to. Only `strictly` do the budgets that select every pod
 * count, and pods that are already leaving not. */
void budgets_charged_for(const struct cluster *cluster, const struct pod *pod, bool strictly,
                         struct pointers *budgets);

/* Charges one removal to each of the budgets in `spent`, and says whether that overdraws any. */
bool allowances_charge(struct allowances *allowances, const void *const *budgets, size_t count,
                       struct map *spent);

/* The same for the budgets that the pod's removal is charged to. */
bool allowances_overdrawn(struct allowances *allowances, const struct pod *pod, struct map *spent,
                          bool strictly);

/* How many of the victims overdraw a budget. */
int64_t allowances_violations(struct allowances *allowances, const struct pointers *victims, bool strictly);
