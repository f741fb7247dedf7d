#include "engine/lineup.h"

#include "engine/gang_rules.h"
#include "engine/victim_budgets.h"

int64_t pod_start_s(const struct pod *pod)
{
    return pod->started_s ? pod->started_s : INT64_MAX;
}

int pods_compare_importance(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a, *second = *(const struct pod *const *)b;

    if (first->shape->priority != second->shape->priority)
        return COMPARE(second->shape->priority, first->shape->priority);
    return pod_start_s(first) != pod_start_s(second) ? COMPARE(pod_start_s(first), pod_start_s(second))
                                                     : objects_compare(a, b);
}

/* Among equals, a gang's pod may take others with it. */
static int compare_claims_to_stay(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a, *second = *(const struct pod *const *)b;
    int order =
        first->shape->priority == second->shape->priority ? COMPARE(!pod_gang(first), !pod_gang(second)) : 0;

    return order ? order : pods_compare_importance(a, b);
}

static struct lineup *line_up(const struct cluster *cluster, const struct host *host, bool strictly)
{
    AUTO(pointers) pods = {0};
    AUTO(pointers) budgets = {0};
    size_t entries_size = sizeof(struct lineup) + host->pods.count * sizeof(struct lineup_entry);
    struct lineup *lineup = xcalloc(1, entries_size);

    VEC_EACH (pod, host->pods)
        pointers_add(&pods, *pod);
    VEC_SORT(pods, compare_claims_to_stay);
    VEC_EACH (item, pods) {
        const struct pod *pod = *item;
        size_t before = budgets.count;
        budgets_charged_for(cluster, pod, strictly, &budgets);
        lineup->items[lineup->count++] = (struct lineup_entry){pod, NULL, (uint32_t)(budgets.count - before),
                                                               pod->shape->priority, pod_gang(pod) != NULL};
    }
    lineup = xrealloc(lineup, 1, entries_size + budgets.count * sizeof *budgets.items);

    const void **stored = (const void **)(lineup->items + lineup->count);
    for (size_t i = 0; i < budgets.count; i++)
        stored[i] = budgets.items[i];
    for (size_t i = 0; i < lineup->count; stored += lineup->items[i++].budget_count)
        lineup->items[i].budgets = stored;
    lineup->pods_changed = host->pods_changed;
    lineup->budget_changes = cluster->budget_changes;
    return lineup;
}

const struct lineup *lineup_of(struct cluster *cluster, const struct host *host, bool strictly)
{
    const void *tag = (const void *)(intptr_t)strictly;
    struct lineup *lineup = cache_get(&cluster->lineups, host->name, tag);

    if (lineup && lineup->pods_changed == host->pods_changed &&
        lineup->budget_changes == cluster->budget_changes)
        return lineup;
    if (lineup)
        cache_remove(&cluster->lineups, host->name, tag);
    lineup = line_up(cluster, host, strictly);
    cache_put(&cluster->lineups, host->name, tag, &lineup->cached);
    return lineup;
}
