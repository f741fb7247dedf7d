#include "engine/budget_accounts.h"

void budget_accounts_replace(struct budget_accounts *accounts, const struct budget *before,
                             const struct budget *after)
{
    const struct meta *meta = (after ? after : before)->meta;

    accounts->listing_disrupted += (after && after->disrupted_pods) - (before && before->disrupted_pods);
    if (!after) {
        free(map_remove(&accounts->by_name, meta->namespace, meta->name));
        accounts->selections++;
        return;
    }
    if (!before)
        map_put(&accounts->by_name, meta->namespace, meta->name, NEW(budget_account));

    struct budget_account *account = map_get(&accounts->by_name, meta->namespace, meta->name);
    if (!before || before->selector != after->selector) {
        account->healthy = NULL;
        accounts->selections++;
    }
    account->budget = after;
    account->allowed = after->disruptions_allowed;
    account->was_healthy = after->current_healthy;
    account->lists_disrupted = after->disrupted_pods != NULL;
}
