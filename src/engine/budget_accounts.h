/* budget_accounts.h: a record for each budget that outlasts changes to its status, so that what refers to the
 * budgets of many pods need not be made again whenever one of them becomes Ready. */
#pragma once
#include "engine/counts.h"
#include "model/workload.h"

struct budget_account {
    const struct budget *budget;
    int32_t allowed, was_healthy; /* from its status, so that a search need not visit it */
    bool lists_disrupted;

    /* For victim_budgets.c. */
    const struct counts *healthy;
    uint64_t tallies_dropped; /* the pod index's, when `healthy` was looked up */
    uint64_t tab;
    int64_t spent; /* on that tab */
};

struct budget_accounts {
    struct map by_name;
    uint64_t selections; /* how often a budget has come, gone or changed its selector */
    uint64_t tabs;
    int64_t listing_disrupted; /* how many have `lists_disrupted` */
};

/* Only cluster.c calls it. Either budget may be NULL. */
void budget_accounts_replace(struct budget_accounts *accounts, const struct budget *before,
                             const struct budget *after);
