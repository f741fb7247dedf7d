#include "engine/victim_budgets.h"

void allowances_free(struct allowances *allowances)
{
    map_free(&allowances->known);
}

/* A budget's status lags behind the pods that have just been removed, so those are deducted. */
static int64_t allowance_of(struct allowances *allowances, const struct budget_charge *charge)
{
    if (charge->allowed <= 0)
        return 0;
    int64_t stored = map_count_of(&allowances->known, charge->budget, NULL);

    if (stored == 0) {
        int64_t lost = MAX(charge->was_healthy - cluster_count_pods(allowances->cluster, charge->healthy), 0);
        stored = map_add(&allowances->known, charge->budget, NULL, MAX(charge->allowed - lost, 0) + 1);
    }
    return stored - 1;
}

void budget_charges_free(struct budget_charges *charges)
{
    VEC_EACH (charge, *charges)
        value_release(charge->healthy);
    VEC_FREE(*charges);
}

void budget_charges_add(struct budget_charges *charges, const struct cluster *cluster, const struct pod *pod,
                        bool strictly)
{
    AUTO(pointers) budgets = {0};

    if (strictly ? !pod->meta->deletion_s : pod->meta->labels != NULL)
        cluster_find_selecting(&cluster->budgets, pod, &budgets);
    VEC_EACH (item, budgets) {
        const struct budget *budget = *item;
        if ((strictly || budget->selector->requirements) &&
            !list_has(budget->disrupted_pods, pod->meta->name))
            VEC_PUSH(*charges,
                     (struct budget_charge){budget,
                                            value_retain(query_in_namespace(budget->meta->namespace,
                                                                            budget->selector, POD_READY)),
                                            budget->disruptions_allowed, budget->current_healthy, false});
    }
}

bool allowances_charge(struct allowances *allowances, const struct budget_charge *charges, size_t count,
                       struct map *spent)
{
    bool overdrawn = false;

    for (size_t i = 0; i < count; i++) {
        int64_t charged = charges[i].alone ? 1 : map_add(spent, charges[i].budget, NULL, 1);
        overdrawn |= charged > allowance_of(allowances, &charges[i]);
    }
    return overdrawn;
}

bool allowances_overdrawn(struct allowances *allowances, const struct pod *pod, struct map *spent,
                          bool strictly)
{
    AUTO(budget_charges) charges = {0};

    budget_charges_add(&charges, allowances->cluster, pod, strictly);
    return allowances_charge(allowances, charges.items, charges.count, spent);
}

int64_t allowances_violations(struct allowances *allowances, const struct pointers *victims, bool strictly)
{
    AUTO(map) spent = {0};
    int64_t violations = 0;

    VEC_EACH (victim, *victims)
        violations += allowances_overdrawn(allowances, *victim, &spent, strictly);
    return violations;
}
