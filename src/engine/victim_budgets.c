#include "engine/victim_budgets.h"

void allowances_free(struct allowances *allowances)
{
    map_free(&allowances->known);
}

/* A budget's status lags behind the pods that have just been removed, so those are deducted. */
static int64_t allowance_of(struct allowances *allowances, const struct budget *budget)
{
    int64_t stored = map_count_of(&allowances->known, budget, NULL);

    if (stored == 0) {
        const struct query *healthy =
            query_in_namespace(budget->meta->namespace, budget->selector, POD_READY);
        int64_t lost = MAX(budget->current_healthy - cluster_count_pods(allowances->cluster, healthy), 0);
        stored = map_add(&allowances->known, budget, NULL, MAX(budget->disruptions_allowed - lost, 0) + 1);
    }
    return stored - 1;
}

void budgets_charged_for(const struct cluster *cluster, const struct pod *pod, bool strictly,
                         struct pointers *budgets)
{
    size_t kept = budgets->count;

    if (strictly ? !pod->meta->deletion_s : pod->meta->labels != NULL)
        cluster_find_selecting(&cluster->budgets, pod, budgets);
    for (size_t i = kept; i < budgets->count; i++) {
        const struct budget *budget = budgets->items[i];
        if ((strictly || budget->selector->requirements) &&
            !list_has(budget->disrupted_pods, pod->meta->name))
            budgets->items[kept++] = budget;
    }
    budgets->count = kept;
}

bool allowances_charge(struct allowances *allowances, const void *const *budgets, size_t count,
                       struct map *spent)
{
    bool overdrawn = false;

    for (size_t i = 0; i < count; i++)
        overdrawn |= map_add(spent, budgets[i], NULL, 1) > allowance_of(allowances, budgets[i]);
    return overdrawn;
}

bool allowances_overdrawn(struct allowances *allowances, const struct pod *pod, struct map *spent,
                          bool strictly)
{
    AUTO(pointers) budgets = {0};

    budgets_charged_for(allowances->cluster, pod, strictly, &budgets);
    return allowances_charge(allowances, budgets.items, budgets.count, spent);
}

int64_t allowances_violations(struct allowances *allowances, const struct pointers *victims, bool strictly)
{
    AUTO(map) spent = {0};
    int64_t violations = 0;

    VEC_EACH (victim, *victims)
        violations += allowances_overdrawn(allowances, *victim, &spent, strictly);
    return violations;
}
