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

/* A budget that a pod's removal is charged to, with what is read of it, so that a search need not visit it.
 */
struct budget_charge {
    const struct budget *budget;
    const struct query *healthy; /* retained */
    int32_t allowed, was_healthy;
    bool alone; /* no other pod is charged to it in the same `spent` */
};

struct budget_charges {
    struct budget_charge *items;
    size_t count, capacity;
};

void budget_charges_free(struct budget_charges *charges);

/* Adds the pod's. Only `strictly` do the budgets that select every pod count, and pods that are already
 * leaving not. */
void budget_charges_add(struct budget_charges *charges, const struct cluster *cluster, const struct pod *pod,
                        bool strictly);

/* Enters one pod's charges in `spent`, and says whether that overdraws any budget. */
bool allowances_charge(struct allowances *allowances, const struct budget_charge *charges, size_t count,
                       struct map *spent);

/* The same for the budgets that the pod's removal is charged to. */
bool allowances_overdrawn(struct allowances *allowances, const struct pod *pod, struct map *spent,
                          bool strictly);

/* How many of the victims overdraw a budget. */
int64_t allowances_violations(struct allowances *allowances, const struct pointers *victims, bool strictly);
