#include "engine/victim_budgets.h"

/* A budget's status lags behind the pods that have just been removed, so those are deducted. */
static int64_t allowance_of(struct pod_index *pods, struct budget_account *account)
{
    if (account->allowed <= 0)
        return 0;
    if (!account->healthy || account->tallies_dropped != pods->tallies_dropped) {
        const struct budget *budget = account->budget;
        account->healthy =
            pod_index_tally(pods, query_in_namespace(budget->meta->namespace, budget->selector, POD_READY));
        account->tallies_dropped = pods->tallies_dropped;
    }
    return account->allowed - MAX(account->was_healthy - account->healthy->total, 0);
}

void budget_accounts_find(const struct cluster *cluster, const struct pod *pod, bool strictly,
                          struct pointers *accounts)
{
    size_t kept = accounts->count;

    if (strictly ? !pod->meta->deletion_s : pod->meta->labels != NULL)
        cluster_find_selecting(&cluster->budgets, pod, accounts);
    for (size_t i = kept; i < accounts->count; i++) {
        const struct budget *budget = accounts->items[i];
        if (strictly || budget->selector->requirements)
            accounts->items[kept++] =
                map_get(&cluster->accounts.by_name, budget->meta->namespace, budget->meta->name);
    }
    accounts->count = kept;
}

struct tab tab_open(struct cluster *cluster)
{
    return (struct tab){.cluster = cluster, .number = ++cluster->accounts.tabs};
}

bool tab_charge(struct tab *tab, const struct pod *pod, const void *const *accounts, size_t count)
{
    bool overdrawn = false;

    ASSERT(tab->number == tab->cluster->accounts.tabs);
    for (size_t i = 0; i < count; i++) {
        struct budget_account *account = (struct budget_account *)accounts[i];
        if (account->lists_disrupted && list_has(account->budget->disrupted_pods, pod->meta->name))
            continue;
        account->spent = account->tab == tab->number ? account->spent + 1 : 1;
        account->tab = tab->number;
        overdrawn |= account->spent > allowance_of(&tab->cluster->pods, account);
        tab->charges++;
    }
    return overdrawn;
}

int64_t budget_violations(struct cluster *cluster, const struct pointers *victims, bool strictly)
{
    AUTO(pointers) accounts = {0};
    struct tab tab = tab_open(cluster);
    int64_t violations = 0;

    VEC_EACH (victim, *victims) {
        accounts.count = 0;
        budget_accounts_find(cluster, *victim, strictly, &accounts);
        violations += tab_charge(&tab, *victim, accounts.items, accounts.count);
    }
    return violations;
}
