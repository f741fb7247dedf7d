#include "engine/lineup.h"

#include "engine/gang_rules.h"

enum { LINEUPS_KEPT = 16384 };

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

static void free_lineup(void *context, struct cached *item)
{
    (void)context;
    budget_charges_free(&((struct lineup *)item)->charges);
    free(item);
}

static void mark_lone_charges(struct budget_charges *charges)
{
    AUTO(map) pods_by_budget = {0};

    VEC_EACH (charge, *charges)
        map_add(&pods_by_budget, charge->budget, NULL, 1);
    VEC_EACH (charge, *charges)
        charge->alone = map_count_of(&pods_by_budget, charge->budget, NULL) == 1;
}

static struct lineup *line_up(const struct cluster *cluster, const struct host *host, bool strictly)
{
    AUTO(pointers) pods = {0};
    struct lineup *lineup = xcalloc(1, sizeof *lineup + host->pods.count * sizeof *lineup->items);

    VEC_EACH (pod, host->pods)
        pointers_add(&pods, *pod);
    VEC_SORT(pods, compare_claims_to_stay);
    VEC_EACH (item, pods) {
        const struct pod *pod = *item;
        size_t before = lineup->charges.count;
        budget_charges_add(&lineup->charges, cluster, pod, strictly);
        lineup->items[lineup->count++] =
            (struct lineup_entry){.pod = pod,
                                  .shape = pod->shape,
                                  .charge_count = (uint32_t)(lineup->charges.count - before),
                                  .priority = pod->shape->priority,
                                  .in_gang = pod_gang(pod) != NULL};
    }
    mark_lone_charges(&lineup->charges);
    for (size_t i = 0, first = 0; first < lineup->charges.count; first += lineup->items[i++].charge_count)
        lineup->items[i].charges = &lineup->charges.items[first];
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
    cluster->lineups.limit = LINEUPS_KEPT; /* the cluster keeps them without knowing what they are */
    cluster->lineups.evict = free_lineup;
    cache_put(&cluster->lineups, host->name, tag, &lineup->cached);
    return lineup;
}
