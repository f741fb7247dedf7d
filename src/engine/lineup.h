/* lineup.h: a node's pods in the order in which preemption spares them, each with its budgets. It is the same
 * for every preemptor, so it is kept until the node's pods or any budget change. */
#pragma once
#include "engine/victim_budgets.h"

struct lineup_entry {
    const struct pod *pod;
    const struct shape *shape;
    const struct budget_charge *charges;
    uint32_t charge_count;
    int32_t priority;
    bool in_gang;
};

struct lineup {
    struct cached cached;
    uint64_t pods_changed, budget_changes;
    struct budget_charges charges;
    size_t count;
    struct lineup_entry items[];
};

/* `strictly` is as in victim_budgets.h. It lasts until the next call or trim, even through a what-if. */
const struct lineup *lineup_of(struct cluster *cluster, const struct host *host, bool strictly);

int64_t pod_start_s(const struct pod *pod); /* one that has not started yet counts as the newest */
int pods_compare_importance(const void *a, const void *b); /* for qsort: the most important first */
