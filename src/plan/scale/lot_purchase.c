#include "plan/scale/lot_purchase.h"

#include "engine/gang/gang.h"
#include "plan/scale/domains.h"
#include "plan/scale/expanders.h"
#include "plan/scale/packing.h"
#include "plan/scale/unhelped.h"

/* What packing a lot into one domain comes to. */
struct trial {
    const struct scale_domain *domain;
    struct pointers sources; /* the supply of each node */
    struct appraisal appraisal;
    size_t accommodated; /* members that need none of those nodes */
};

struct trials {
    struct trial *items;
    size_t count, capacity;
};

static void trials_free(struct trials *trials)
{
    VEC_EACH (trial, *trials)
        pointers_free(&trial->sources);
    VEC_FREE(*trials);
}

static void measure(const struct scale_planner *planner, size_t first, struct trial *trial)
{
    struct appraisal *appraisal = &trial->appraisal;
    AUTO(map) bought = {0};

    *appraisal = (struct appraisal){.nodes = planner->imagined.count - first,
                                    .waste = expanders_waste(planner, first),
                                    .price = expanders_price(planner, first),
                                    .priority = INT64_MAX};
    for (size_t i = first; i < planner->imagined.count; i++) {
        const struct imagined *node = &planner->imagined.items[i];
        pointers_add(&trial->sources, node->supply);
        map_put(&bought, node->host->name, NULL, node);
        appraisal->priority = MIN(appraisal->priority, node->supply->priority);
        appraisal->last_resort |= node->supply->last_resort;
    }
    VEC_EACH (demand, planner->demands) {
        appraisal->pods += demand->node_name != NULL;
        trial->accommodated += demand->node_name && !map_get(&bought, demand->node_name, NULL);
    }
}

/* While the members are where the trial has put them. If all are, the gang scheduler's words stand. */
static void explain(struct scale_planner *planner, struct lot *lot, const struct trial *trial)
{
    const struct demand *left_out = NULL;
    atom where = scale_domain_name(trial->domain);
    size_t fitted = 0, count = 0;

    VEC_EACH (demand, planner->demands) {
        count += !demand->extra;
        fitted += !demand->extra && demand->node_name;
        if (!demand->node_name && (!left_out || left_out->extra))
            left_out = demand;
    }
    if (!left_out)
        return;
    lot->refusals = scale_refusals_of(planner, left_out);
    if (!lot->refusals)
        return;
    lot->note = atom_format(
        "nodes are bought for all of %s or for none, and at best %s would fit%s%s", lot->title,
        left_out->extra ? "a part of its minResources" : atom_format("%zu of %zu pods", fitted, count),
        where ? ", in " : "", atom_text(where));
}

/* Changes nothing. It either measures the trial or, once that is known to be the nearest miss, explains it.
 */
static void run_trial(struct scale_planner *planner, struct lot *lot, atom_list keys, struct trial *trial,
                      bool explains)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    size_t first = planner->imagined.count;

    VEC_EACH (demand, planner->demands) {
        if (demand->pod->holds) /* that room is the gang's to use */
            cluster_put(planner->cluster, pod_with_holds(demand->pod, NULL));
    }
    scale_domain_confine(planner, keys, trial->domain);
    packing_buy(planner);
    if (explains)
        explain(planner, lot, trial);
    else
        measure(planner, first, trial);
    scale_domain_release(planner);
    supply_forget_nodes(planner, first);
    VEC_EACH (demand, planner->demands) {
        demand->node_name = NULL;
        demand->passed_over = false;
        bitset_subtract(demand->likeness->hopeless, demand->likeness->hopeless);
    }
}

/* Room that is already paid for counts before the expanders do, unless the operator has ranked the groups. */
static bool is_better(const struct scale_options *options, const struct trial *a, const struct trial *b)
{
    const struct appraisal *first = &a->appraisal, *second = &b->appraisal;
    int order = COMPARE(second->pods, first->pods);

    order = order ? order : COMPARE(first->last_resort, second->last_resort);
    if (!order && options->expanders[0] == EXPANDER_PRIORITY)
        order = COMPARE(second->priority, first->priority);
    order = order ? order : COMPARE(b->accommodated, a->accommodated);
    return (order ? order : expanders_compare(options, first, second)) < 0;
}

static bool commit(struct scale_planner *planner, struct lot *lot, const struct trial *trial)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    size_t first = planner->imagined.count;

    VEC_EACH (supply, trial->sources)
        supply_add_node(planner, (struct supply *)*supply, false);
    if (trial->sources.count == 0 || !lot_place(planner, lot)) {
        supply_forget_nodes(planner, first);
        return false;
    }
    whatif_keep(&whatif);
    return true;
}

static bool buy_in_one_domain(struct scale_planner *planner, struct lot *lot, atom_list keys, bool explains)
{
    AUTO(scale_domains) domains = scale_domains_find(planner, keys);
    AUTO(trials) trials = {0};

    VEC_EACH (domain, domains) {
        struct trial trial = {.domain = domain};
        size_t at = trials.count;

        run_trial(planner, lot, keys, &trial, false);
        VEC_PUSH(trials, trial);
        for (; at > 0 && is_better(planner->options, &trial, &trials.items[at - 1]); at--)
            trials.items[at] = trials.items[at - 1];
        trials.items[at] = trial;
    }
    VEC_EACH (trial, trials) {
        /* A domain that is only preferred must take them all by itself. */
        if ((explains || trial->appraisal.pods == lot->members.count) && commit(planner, lot, trial))
            return true;
    }
    if (explains && trials.items)
        run_trial(planner, lot, keys, trials.items, true);
    return false;
}

/* The required keys, and then those that it prefers or that its members' affinity names. */
static atom_list keys_of(const struct lot *lot, const struct gang *gang)
{
    atom_list keys = gang->required;

    EACH (key, gang->preferred)
        keys = list_has(keys, key) ? keys : list_with(keys, key);
    VEC_EACH (demand, lot->members) {
        EACH (term, demand->pod->shape->affinity)
            keys = list_has(keys, term->key) || list_count(keys) >= TOPOLOGY_LEVEL_LIMIT
                       ? keys
                       : list_with(keys, term->key);
    }
    return keys;
}

void lot_buy(struct scale_planner *planner, struct lot *lot)
{
    const struct gang gang = gang_heed_all(planner->cluster, lot_leader(lot)->pod);
    atom_list keys = keys_of(lot, &gang);
    size_t widest = list_count(gang.required);

    demands_sort_for_packing(planner);
    for (size_t depth = list_count(keys) + 1; depth-- > widest;) {
        if (buy_in_one_domain(planner, lot, list_from(keys, depth), depth == widest))
            return;
    }
}
