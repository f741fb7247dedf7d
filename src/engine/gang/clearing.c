#include "engine/gang/clearing.h"

#include "engine/gang/search.h"
#include "engine/placement.h"
#include "engine/pod_devices.h"

#include <math.h>

/* A domain, and the least that clearing it is likely to cost. */
struct prospect {
    const struct gang_domain *domain;
    enum pricing pricing;
    double harm; /* INFINITY if no estimate worked, though a search might */
    size_t rank;
};

void clearing_free(struct clearing *clearing)
{
    VEC_FREE(clearing->placements);
    pointers_free(&clearing->victims);
}

static void remove_all(struct cluster *cluster, const struct pointers *pods)
{
    VEC_EACH (pod, *pods)
        cluster_remove(cluster, *pod);
}

/* Sets each member's `wish` to where it would go without those pods. `clearing` may be NULL. */
static bool fits_without(struct occupants *occupants, struct bitset nodes, const struct pointers *victims,
                         struct clearing *clearing)
{
    struct fitting *fitting = occupants->fitting;
    AUTO(whatif) whatif = whatif_begin(fitting->cluster);
    struct deficit everyone = {.total = (int32_t)fitting->members.count};

    remove_all(fitting->cluster, victims);
    for (size_t slot = bitset_next(nodes, 0); fitting->frees_devices && slot != BITSET_END;
         slot = bitset_next(nodes, slot + 1))
        host_release_abandoned_claims(fitting->cluster, fitting->cluster->nodes.hosts[slot]);
    if (!search_nodes(fitting, nodes, &everyone))
        return false;
    VEC_EACH (member, fitting->placed) {
        (*member)->wish = (*member)->host->name;
        if (clearing)
            VEC_PUSH(clearing->placements,
                     (struct placement){fitting->profile, (*member)->pod, (*member)->host});
    }
    search_forget(fitting);
    return true;
}

/* Pods that go back one by one, while the members stand where they wish to. */
struct reprieve {
    struct fitting *fitting;
    struct multimap members; /* by node name */
    struct map selectors;    /* by which members keep away from other pods */
};

static void reprieve_free(struct reprieve *reprieve)
{
    multimap_free(&reprieve->members);
    map_free(&reprieve->selectors);
}

static bool still_fit_on(const struct reprieve *reprieve, atom node_name)
{
    struct fitting *fitting = reprieve->fitting;
    const struct map *members = multimap_get(&reprieve->members, node_name, NULL);
    const struct host *host = cluster_host(fitting->cluster, node_name);
    AUTO(whatif) whatif = whatif_begin(fitting->cluster);

    if (fitting->frees_devices && members->count > 0)
        host_release_abandoned_claims(fitting->cluster, host);
    MAP_EACH (entry, *members) {
        const struct gang_member *member = entry->value;
        cluster_put(fitting->cluster, member->unnominated);

        AUTO(attempt) attempt = attempt_begin(fitting->cluster, fitting->profile, member->unnominated);
        attempt_only(&attempt, host);
        if (!attempt_filter(&attempt))
            return false;
        cluster_place(fitting->cluster, fitting->profile, member->unnominated, host);
    }
    return true;
}

static bool reaches_other_nodes(const struct reprieve *reprieve, const struct pod *pod)
{
    MAP_EACH (entry, reprieve->selectors) {
        if (selector_matches(entry->first, pod->meta->labels))
            return true;
    }
    EACH (term, pod->shape->anti_affinity) {
        if (term->key != LABEL_HOSTNAME)
            return true;
    }
    return false;
}

static bool may_stay(const struct reprieve *reprieve, const struct pod *pod)
{
    if (!still_fit_on(reprieve, pod->node_name))
        return false;
    if (!reaches_other_nodes(reprieve, pod))
        return true;
    if (!fitting_spend(reprieve->fitting, (int64_t)reprieve->fitting->members.count))
        return true; /* the search that follows will tell */
    MAP_EACH (entry, reprieve->members.sets) {
        if (!still_fit_on(reprieve, entry->first))
            return false;
    }
    return true;
}

static void stand_members(struct reprieve *reprieve)
{
    struct fitting *fitting = reprieve->fitting;

    VEC_EACH (member, fitting->members) {
        cluster_put(fitting->cluster, pod_on_node(member->unnominated, member->wish));
        multimap_put(&reprieve->members, member->wish, NULL, member);
        EACH (term, member->pod->shape->anti_affinity) {
            if (term->key != LABEL_HOSTNAME)
                map_put(&reprieve->selectors, term->selector, NULL, term);
        }
        EACH (spread, member->pod->shape->spreads) {
            if (spread->hard)
                map_put(&reprieve->selectors, spread->selector, NULL, spread);
        }
    }
}

/* Takes out of `victims`, in their order, each that the members can live with. */
static void spare_some(struct fitting *fitting, struct pointers *victims)
{
    AUTO(whatif) whatif = whatif_begin(fitting->cluster);
    AUTO(reprieve) reprieve = {.fitting = fitting};
    size_t kept = 0;

    remove_all(fitting->cluster, victims);
    stand_members(&reprieve);
    VEC_EACH (victim, *victims) {
        cluster_put(fitting->cluster, *victim);
        if (may_stay(&reprieve, *victim))
            continue;
        cluster_remove(fitting->cluster, *victim);
        victims->items[kept++] = *victim;
    }
    victims->count = kept;
}

/* The members may be rearranged for this, so it finds what spare_some cannot, at far greater cost. */
static void spare_more(struct occupants *occupants, struct bitset nodes, struct pointers *victims)
{
    struct fitting *fitting = occupants->fitting;

    for (size_t i = victims->count; i-- > 0 && !fitting->order_is_idle && fitting->work_left > 0;) {
        const void *spared = victims->items[i];

        fitting->work_left -= (int64_t)(victims->count + fitting->members.count);
        VEC_SWAP_OUT(*victims, i);
        if (!fits_without(occupants, nodes, victims, NULL))
            pointers_add(victims, spared);
    }
}

/* `victims` are enough, and may be more than enough. */
static void offer(struct occupants *occupants, struct bitset nodes, struct pointers *victims,
                  struct clearing *best)
{
    struct clearing clearing = {0};

    spare_some(occupants->fitting, victims);
    spare_more(occupants, nodes, victims);
    clearing.harm = occupants_harm(occupants, victims);
    if (clearing.harm < best->harm && fits_without(occupants, nodes, victims, &clearing)) {
        clearing_free(best);
        clearing.victims = *victims;
        *best = clearing;
        *victims = (struct pointers){0};
    }
}

static void add_everyone_on(struct occupants *occupants, struct bitset nodes, enum pricing pricing,
                            struct pointers *victims)
{
    BITSET_EACH (slot, nodes) {
        struct node_occupants node = occupants_on(occupants, slot, pricing);
        for (size_t i = 0; i < node.count; i++)
            pointers_add(victims, node.items[i].pod);
    }
}

/* Something other than requests is in the way, so every occupant goes, and comes back if it can. */
static void try_emptying(struct occupants *occupants, const struct prospect *prospect, struct bitset nodes,
                         struct clearing *best)
{
    AUTO(pointers) victims = {0};

    add_everyone_on(occupants, nodes, prospect->pricing, &victims);
    if (fitting_spend(occupants->fitting, (int64_t)(victims.count + occupants->fitting->members.count)) &&
        fits_without(occupants, nodes, &victims, NULL))
        offer(occupants, nodes, &victims, best);
}

static void try_prospect(struct occupants *occupants, const struct prospect *prospect, struct bitset nodes,
                         struct clearing *best)
{
    AUTO(pointers) victims = {0};
    double harm_before = best->harm;

    domain_nodes(prospect->domain, nodes);
    if (occupants_estimate(occupants, prospect->domain, prospect->pricing, &victims) &&
        fits_without(occupants, nodes, &victims, NULL))
        offer(occupants, nodes, &victims, best);
    if (best->harm == harm_before ||
        (occupants->fitting->classes.count > 1 && occupants->fitting->work_left > 0))
        try_emptying(occupants, prospect, nodes, best);
}

static struct prospect prospect_of(struct occupants *occupants, const struct gang_domain *domain, size_t rank)
{
    struct prospect prospect = {domain, PRICE_GANGS_WHOLE, INFINITY, rank};

    for (enum pricing pricing = 0; pricing < PRICING_COUNT; pricing++) {
        AUTO(pointers) victims = {0};

        if (!occupants->pricings[pricing] || !occupants_estimate(occupants, domain, pricing, &victims))
            continue;
        double harm = occupants_harm(occupants, &victims);
        if (harm < prospect.harm)
            prospect = (struct prospect){domain, pricing, harm, rank};
    }
    return prospect;
}

static int compare_prospects(const void *a, const void *b)
{
    const struct prospect *first = a, *second = b;

    return first->harm != second->harm ? COMPARE(first->harm, second->harm)
                                       : COMPARE(first->rank, second->rank);
}

static struct clearing clear_for_all(struct occupants *occupants, struct levels *levels, struct bitset nodes)
{
    struct fitting *fitting = occupants->fitting;
    VEC(struct prospect) prospects = {0};
    struct clearing best = {.harm = INFINITY};

    fitting_renew_work(fitting);
    levels_rank(fitting, levels);
    for (size_t depth = levels->narrowest + 1; depth-- > levels->widest;) {
        for (size_t i = 0; i < levels->by_depth[depth].count; i++) {
            const struct gang_domain *domain = levels->by_depth[depth].domains[i];
            if (domain->most >= (int64_t)fitting->members.count && !domain_shortfall(fitting, levels, domain))
                VEC_PUSH(prospects, prospect_of(occupants, domain, prospects.count));
        }
    }
    VEC_SORT(prospects, compare_prospects);
    VEC_EACH (prospect, prospects) {
        bool is_exact = fitting->classes.count == 1; /* or else a domain may do better than its estimate */
        if (best.placements.count > 0 &&
            ((is_exact && prospect->harm >= best.harm) || fitting->work_left <= 0))
            break;
        try_prospect(occupants, prospect, nodes, &best);
    }
    VEC_FREE(prospects);
    return best;
}

static void choose_smallest_members(struct fitting *fitting)
{
    AUTO(deficit) minimum = deficit_of_gang(fitting->cluster, fitting->gang);

    for (size_t i = fitting->members.count; i-- > 0;) {
        struct gang_member *member = &fitting->members.items[i];
        if (!(member->passed_over = !deficit_wants(&minimum, member->role)))
            deficit_take(&minimum, member->role);
    }
}

static bool choose_members_that_fit(struct occupants *occupants, struct bitset nodes)
{
    struct fitting *fitting = occupants->fitting;
    AUTO(deficit) minimum = deficit_of_gang(fitting->cluster, fitting->gang);
    AUTO(whatif) whatif = whatif_begin(fitting->cluster);
    AUTO(pointers) victims = {0};

    add_everyone_on(occupants, nodes, PRICE_GANGS_WHOLE, &victims);
    if (!fitting_spend(fitting, (int64_t)victims.count))
        return false;
    remove_all(fitting->cluster, &victims);
    if (!search_nodes(fitting, nodes, &minimum))
        return false;
    VEC_EACH (member, fitting->members)
        member->passed_over = !member->host;
    search_forget(fitting);
    return true;
}

struct clearing clearing_find(struct fitting *fitting, struct levels *levels, enum purpose purpose,
                              int64_t stuck_by_s)
{
    AUTO(occupants) occupants = {.fitting = fitting, .purpose = purpose, .stuck_by_s = stuck_by_s};
    struct bitset nodes = bitset_copy(&fitting->arena, fitting->nodes);
    const struct level *widest = &levels->by_depth[levels->widest];

    occupants_find(&occupants);
    choose_smallest_members(fitting);
    fitting_narrow(fitting);

    struct clearing best = clear_for_all(&occupants, levels, nodes);
    if (best.placements.count > 0 || fitting->members.count == fitting->everyone_count ||
        fitting->order_is_idle)
        return best;
    fitting_widen(fitting);
    for (size_t i = 0; i < widest->count; i++) {
        domain_nodes(widest->domains[i], nodes);
        if (!domain_shortfall(fitting, levels, widest->domains[i]) &&
            choose_members_that_fit(&occupants, nodes)) {
            fitting_narrow(fitting);
            return clear_for_all(&occupants, levels, nodes);
        }
    }
    return best;
}
