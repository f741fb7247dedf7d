/* victim_budgets.h: what disruption budgets allow a preemption. It starts from their status, as
 * kube-scheduler does. */
#pragma once
#include "engine/cluster.h"

/* Adds the accounts that the pod's removal is charged to. Only `strictly` do the budgets that select every
 * pod count, and pods that are already leaving not. */
void budget_accounts_find(const struct cluster *cluster, const struct pod *pod, bool strictly,
                          struct pointers *accounts);

/* What some victims have cost their budgets so far. Opening one ends the last. A budget allows less for each
 * Ready pod that has left, so charge it outside a what-if that removes them. */
struct tab {
    struct cluster *cluster;
    uint64_t number;
    size_t charges;
};

struct tab tab_open(struct cluster *cluster);

/* Charges one pod to its accounts, and says whether that overdraws any. */
bool tab_charge(struct tab *tab, const struct pod *pod, const void *const *accounts, size_t count);

/* How many of the victims overdraw a budget. */
int64_t budget_violations(struct cluster *cluster, const struct pointers *victims, bool strictly);
