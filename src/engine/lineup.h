/* lineup.h: a node's pods in the order in which preemption spares them, each with its budgets. It is the same
 * for every preemptor, so it is kept, and mended when the node's pods change. */
#pragma once
#include "engine/victim_budgets.h"

/* With what a search reads of the pod, so that it need not visit it. */
struct lineup_entry {
    const struct pod *pod; /* retained */
    int64_t cpu, memory, start_s;
    uint32_t first_account, account_count; /* in `accounts` */
    int32_t priority;
    bool in_gang;
};

struct lineup {
    struct cached cached;
    uint64_t pods_changed, selections;
    struct pointers pods; /* as the host had them */
    struct pointers accounts;
    size_t last_unguarded; /* counting from 1: the last entry without a budget, or 0 */
    struct lineup_entry *items;
    size_t count, capacity;
};

/* `strictly` is as in victim_budgets.h. It lasts, even through a what-if, until the next trim or the next
 * call for this host. */
const struct lineup *lineup_of(struct cluster *cluster, const struct host *host, bool strictly);

/* Charges the pod's removal to its budgets, and says whether that overdraws any. */
bool lineup_charge(const struct lineup *lineup, const struct lineup_entry *entry, struct tab *tab);

static inline int64_t lineup_amount(const struct lineup_entry *entry, atom resource)
{
    if (resource == RESOURCE_CPU || resource == RESOURCE_MEMORY)
        return resource == RESOURCE_CPU ? entry->cpu : entry->memory;
    return resource == RESOURCE_PODS ? 1 : shape_amount(entry->pod->shape, resource);
}

int64_t pod_start_s(const struct pod *pod); /* one that has not started yet counts as the newest */
int pods_compare_importance(const void *a, const void *b); /* for qsort: the most important first */
