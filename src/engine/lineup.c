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
    const struct lineup_entry *first = a, *second = b;

    if (first->priority != second->priority)
        return COMPARE(second->priority, first->priority);
    if (first->in_gang != second->in_gang)
        return COMPARE(first->in_gang, second->in_gang);
    return first->start_s != second->start_s ? COMPARE(first->start_s, second->start_s)
                                             : objects_compare(&first->pod, &second->pod);
}

static void free_lineup(void *context, struct cached *item)
{
    struct lineup *lineup = (struct lineup *)item;

    (void)context;
    VEC_EACH (entry, *lineup)
        value_release(entry->pod);
    pointers_free(&lineup->pods);
    pointers_free(&lineup->accounts);
    VEC_FREE(*lineup);
    free(lineup);
}

/* Counts -1 for each pod that has left and 1 for each that has come. The rest have mostly kept their places.
 */
static void find_changes(struct lineup *lineup, const struct host *host, struct map *changes)
{
    for (size_t i = 0; i < MAX(lineup->pods.count, host->pods.count); i++) {
        const void *before = i < lineup->pods.count ? lineup->pods.items[i] : NULL;
        const void *after = i < host->pods.count ? host->pods.items[i] : NULL;
        if (before && before != after)
            map_add(changes, before, NULL, -1);
        if (after && before != after)
            map_add(changes, after, NULL, 1);
    }
    VEC_RESERVE(lineup->pods, host->pods.count);
    for (lineup->pods.count = 0; lineup->pods.count < host->pods.count; lineup->pods.count++)
        lineup->pods.items[lineup->pods.count] = host->pods.items[lineup->pods.count];
}

static void drop_leavers(struct lineup *lineup, const struct map *changes)
{
    AUTO(pointers) accounts = lineup->accounts;
    size_t kept = 0;

    lineup->accounts = (struct pointers){0};
    VEC_EACH (entry, *lineup) {
        if (map_get(changes, entry->pod, NULL)) {
            value_release(entry->pod);
            continue;
        }
        for (size_t i = 0; i < entry->account_count; i++)
            pointers_add(&lineup->accounts, accounts.items[entry->first_account + i]);
        entry->first_account = (uint32_t)lineup->accounts.count - entry->account_count;
        lineup->items[kept++] = *entry;
    }
    lineup->count = kept;
}

static struct lineup_entry enter(struct lineup *lineup, const struct cluster *cluster, const struct pod *pod,
                                 bool strictly)
{
    size_t first = lineup->accounts.count;

    budget_accounts_find(cluster, pod, strictly, &lineup->accounts);
    return (struct lineup_entry){.pod = value_retain(pod),
                                 .cpu = shape_amount(pod->shape, RESOURCE_CPU),
                                 .memory = shape_amount(pod->shape, RESOURCE_MEMORY),
                                 .start_s = pod_start_s(pod),
                                 .first_account = (uint32_t)first,
                                 .account_count = (uint32_t)(lineup->accounts.count - first),
                                 .priority = pod->shape->priority,
                                 .in_gang = pod_gang(pod) != NULL};
}

static void merge_comers(struct lineup *lineup, const struct cluster *cluster, const struct map *changes,
                         bool strictly)
{
    VEC(struct lineup_entry) comers = {0};
    size_t old = lineup->count;

    MAP_EACH (change, *changes) {
        if ((intptr_t)change->value > 0)
            VEC_PUSH(comers, enter(lineup, cluster, change->first, strictly));
    }
    VEC_SORT(comers, compare_claims_to_stay);
    VEC_RESERVE(*lineup, old + comers.count);
    lineup->count += comers.count;
    for (size_t place = lineup->count; comers.count > 0;) {
        bool old_is_last =
            old > 0 && compare_claims_to_stay(&lineup->items[old - 1], &comers.items[comers.count - 1]) > 0;
        lineup->items[--place] = old_is_last ? lineup->items[--old] : comers.items[--comers.count];
    }
    VEC_FREE(comers);
}

const struct lineup *lineup_of(struct cluster *cluster, const struct host *host, bool strictly)
{
    const void *tag = (const void *)(intptr_t)strictly;
    struct lineup *lineup = cache_get(&cluster->lineups, host->name, tag);

    if (!lineup || lineup->selections != cluster->accounts.selections) {
        if (lineup)
            cache_remove(&cluster->lineups, host->name, tag);
        lineup = NEW(lineup);
        lineup->selections = cluster->accounts.selections;
        cluster->lineups.limit = LINEUPS_KEPT; /* the cluster keeps them without knowing what they are */
        cluster->lineups.evict = free_lineup;
        cache_put(&cluster->lineups, host->name, tag, &lineup->cached);
    }
    if (lineup->pods_changed != host->pods_changed) {
        AUTO(map) changes = {0};
        find_changes(lineup, host, &changes);
        if (changes.count > 0) {
            drop_leavers(lineup, &changes);
            merge_comers(lineup, cluster, &changes, strictly);
            lineup->last_unguarded = lineup->count;
            while (lineup->last_unguarded > 0 && lineup->items[lineup->last_unguarded - 1].account_count > 0)
                lineup->last_unguarded--;
        }
        lineup->pods_changed = host->pods_changed;
    }
    return lineup;
}

bool lineup_charge(const struct lineup *lineup, const struct lineup_entry *entry, struct tab *tab)
{
    return entry->account_count > 0 &&
           tab_charge(tab, entry->pod, &lineup->accounts.items[entry->first_account], entry->account_count);
}
