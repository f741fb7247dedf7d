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

/* Charges the pod's removal to its budgets in `spent`, and says whether that overdraws any. Only `strictly`
 * do the budgets that select every pod count, and pods that are already leaving not. */
bool allowances_overdrawn(struct allowances *allowances, const struct pod *pod, struct map *spent,
                          bool strictly);

/* How many of the victims overdraw a budget. */
int64_t allowances_violations(struct allowances *allowances, const struct pointers *victims, bool strictly);
