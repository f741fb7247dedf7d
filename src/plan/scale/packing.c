#include "plan/scale/packing.h"

#include "plan/scale/balance.h"
#include "plan/scale/expanders.h"
#include "plan/scale/foresight.h"

enum {
    /* After this many attempts, an offer is packed again only when it wins. That bounds a plan's cost. */
    EXACT_ATTEMPTS = 100000,
    /* If packing every offer once would take more attempts than this, they are ranked by a sample. */
    ROUND_ATTEMPTS = 400000,
    SAMPLED_DEMANDS = 100000, /* for all the offers together */
    SHORTLIST = 4,
    CHECK_LIMIT = 4,
};

/* A group, or several similar ones that grow evenly, and what growing them would do. */
struct offer {
    VEC(struct supply *) supplies;
    struct foresight *foresight; /* that all share */
    struct appraisal appraisal;
    bool current; /* it was packed in full since the last purchase */
};

struct offers {
    struct offer *items;
    size_t count, capacity;
};

static void offers_free(struct offers *offers)
{
    VEC_EACH (offer, *offers)
        VEC_FREE(offer->supplies);
    VEC_FREE(*offers);
}

/* `alike` has the positions of the offers, plus one, by the likeness of their supplies. */
static struct offer *offer_for(const struct scale_planner *planner, struct offers *offers,
                               struct multimap *alike, const struct supply *supply)
{
    if (planner->options->balance) {
        const void *likeness = supply_likeness(planner->options, supply);

        MAP_EACH (entry, *multimap_get(alike, likeness, NULL)) {
            struct offer *offer = &offers->items[(size_t)entry->value - 1];
            if (offer->appraisal.last_resort == supply->last_resort &&
                supplies_are_similar(planner->options, offer->supplies.items[0], supply))
                return offer;
        }
        multimap_put(alike, likeness, NULL, (const void *)(offers->count + 1));
    }
    VEC_PUSH(*offers,
             (struct offer){.appraisal = {.priority = NO_PRIORITY, .last_resort = supply->last_resort}});
    return &offers->items[offers->count - 1];
}

static struct offers gather_offers(const struct scale_planner *planner, struct foresight *foresight)
{
    struct offers offers = {0};
    AUTO(multimap) alike = {0};

    VEC_EACH (supply, planner->supplies) {
        if (supply_ceiling(planner, supply))
            continue;
        struct offer *offer = offer_for(planner, &offers, &alike, supply);
        VEC_PUSH(offer->supplies, supply);
        offer->foresight = foresight;
        offer->appraisal.priority = MAX(offer->appraisal.priority, supply->priority);
    }
    return offers;
}

static int compare_sizes(const void *a, const void *b)
{
    const struct supply *first = *(struct supply *const *)a, *second = *(struct supply *const *)b;
    int order =
        COMPARE(first->plan->group->target + first->bought, second->plan->group->target + second->bought);

    return order ? order : COMPARE(first->index, second->index);
}

static bool place_on_new_node(struct scale_planner *planner, struct demand *demand, struct offer *offer)
{
    VEC_SORT(offer->supplies, compare_sizes);
    VEC_EACH (supply, offer->supplies) {
        if (demand_place_on_new_node(planner, demand, *supply))
            return true;
    }
    return false;
}

static bool is_hopeless(const struct demand *demand, const struct offer *offer)
{
    VEC_EACH (supply, offer->supplies) {
        if (!bitset_has(demand->likeness->hopeless, (*supply)->index))
            return false;
    }
    return offer->supplies.count > 0;
}

static int64_t offer_headroom(const struct scale_planner *planner, const struct offer *offer)
{
    int64_t room = 0;

    VEC_EACH (supply, offer->supplies)
        room += supply_ceiling(planner, *supply) ? 0 : MAX(supply_headroom(planner, *supply), 1);
    return MIN(room, scale_headroom(planner));
}

/* Notes what trying the demand would have shown, and charges as much, so that foresight changes no choice. */
static void forgo(struct scale_planner *planner, struct demand *demand, const struct offer *offer,
                  bool may_grow)
{
    planner->attempts++;
    VEC_EACH (supply, offer->supplies) {
        if (may_grow && !bitset_has(demand->likeness->hopeless, (*supply)->index) &&
            !supply_ceiling(planner, *supply)) {
            planner->attempts++;
            bitset_set(demand->likeness->hopeless, (*supply)->index, true);
        }
    }
    demand->likeness->failed_at = planner->changes;
}

/* Places all it can, on the nodes there are and on new ones from the offer. Adds those demands to `placed`.
 * A `stride` above 1 packs a sample: one in so many demands, on as small a share of the nodes allowed. */
static void pack(struct scale_planner *planner, struct offer *offer, size_t stride, struct pointers *placed)
{
    size_t most_nodes =
        stride > 1 ? planner->imagined.count + ((size_t)offer_headroom(planner, offer) + stride - 1) / stride
                   : SIZE_MAX;
    struct bitset sources = foresight_grown(offer->foresight, planner);
    uint64_t before;

    VEC_EACH (supply, offer->supplies)
        bitset_set(sources, (*supply)->index, true);
    planner->changes++;
    do {
        before = planner->changes;
        for (size_t i = stride / 2; i < planner->demands.count; i += stride) {
            struct demand *demand = &planner->demands.items[i];
            if (demand->node_name || demand->likeness->failed_at == planner->changes ||
                (!planner->interdependent && is_hopeless(demand, offer)))
                continue;
            if (foresight_rules_out(offer->foresight, i, sources))
                forgo(planner, demand, offer, planner->imagined.count < most_nodes);
            else if (demand_place_anywhere(planner, demand) ||
                     (planner->imagined.count < most_nodes && place_on_new_node(planner, demand, offer)))
                pointers_add(placed, demand);
            else
                demand->likeness->failed_at = planner->changes;
        }
    } while (planner->interdependent && planner->changes != before);
}

static void unplace(const struct pointers *demands)
{
    VEC_EACH (demand, *demands)
        ((struct demand *)*demand)->node_name = NULL;
}

static void appraise(struct scale_planner *planner, struct offer *offer, size_t stride)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(pointers) placed = {0};
    size_t first = planner->imagined.count;

    if (offer_headroom(planner, offer) > 0)
        pack(planner, offer, stride, &placed);
    offer->current = stride == 1;
    offer->appraisal.nodes = (planner->imagined.count - first) * stride;
    offer->appraisal.pods = placed.count * stride;
    offer->appraisal.price = expanders_price(planner, first);
    offer->appraisal.waste = expanders_waste(planner, first);
    unplace(&placed);
    supply_forget_nodes(planner, first);
}

enum freshness { CURRENT = 1, OUTDATED = 2, EITHER = CURRENT | OUTDATED };

static struct offer *best_offer(const struct scale_planner *planner, const struct offers *offers,
                                enum freshness among)
{
    struct offer *best = NULL;
    uint64_t ties = 0;

    VEC_EACH (offer, *offers) {
        if (offer->appraisal.nodes == 0 || !(among & (offer->current ? CURRENT : OUTDATED)))
            continue;
        int order = best ? expanders_compare(planner->options, &offer->appraisal, &best->appraisal) : -1;
        ties = order < 0 ? 1 : ties + (order == 0);
        if (order < 0 || (order == 0 && random_below(planner->request->random, ties) == 0))
            best = offer;
    }
    return best;
}

/* Packs a sample into each offer that is not current, and everything into the most promising. */
static void shortlist(struct scale_planner *planner, struct offers *offers)
{
    size_t stride = MIN(planner->demands.count * offers->count / SAMPLED_DEMANDS + 2, planner->demands.count);

    VEC_EACH (offer, *offers) {
        if (!offer->current)
            appraise(planner, offer, stride);
        if (!offer->current && offer->appraisal.nodes == 0) /* it may suit pods that the sample lacks */
            appraise(planner, offer, 1);
    }
    for (int found = 0; found < SHORTLIST;) {
        struct offer *offer = best_offer(planner, offers, OUTDATED);
        if (!offer)
            return;
        appraise(planner, offer, 1);
        found += offer->appraisal.nodes > 0;
    }
    planner->plan->cut_short = true;
}

/* Brings the offers up to date, as far as the limit on work allows. */
static void appraise_all(struct scale_planner *planner, struct offers *offers)
{
    uint64_t start = planner->attempts, packed = 0, outdated = 0;

    VEC_EACH (offer, *offers)
        outdated += !offer->current;
    VEC_EACH (offer, *offers) {
        if (offer->current)
            continue;
        if (outdated - packed > SHORTLIST &&
            (planner->attempts - start) * outdated > ROUND_ATTEMPTS * packed) {
            shortlist(planner, offers);
            return;
        }
        appraise(planner, offer, 1);
        packed++;
    }
}

static struct offer *choose_offer(struct scale_planner *planner, struct offers *offers)
{
    if (planner->attempts < EXACT_ATTEMPTS || !best_offer(planner, offers, EITHER)) {
        appraise_all(planner, offers);
        return best_offer(planner, offers, CURRENT);
    }
    return best_offer(planner, offers, EITHER);
}

static bool has_unplaced(const struct scale_planner *planner)
{
    VEC_EACH (demand, planner->demands) {
        if (!demand->node_name)
            return true;
    }
    return false;
}

static void buy(struct scale_planner *planner)
{
    if (!has_unplaced(planner))
        return;

    AUTO(foresight) foresight = foresight_gain(planner);
    AUTO(offers) offers = gather_offers(planner, &foresight);

    while (has_unplaced(planner)) {
        struct offer *best = choose_offer(planner, &offers);
        if (!best)
            return;

        AUTO(pointers) placed = {0};
        bool guessed = !best->current && offers.count > 1;
        if (offer_headroom(planner, best) > 0) /* an earlier purchase may have reached a limit */
            pack(planner, best, 1, &placed);
        planner->plan->cut_short |= guessed && placed.count > 0;
        VEC_EACH (offer, offers)
            offer->current &= placed.count == 0;
        best->current = true;
        best->appraisal.nodes = 0;
    }
}

void packing_fill(struct scale_planner *planner)
{
    AUTO(pointers) placed = {0};
    AUTO(foresight) none = {0};

    pack(planner, &(struct offer){.foresight = &none}, 1, &placed);
}

/* Adds all the nodes before any pod, and then puts each pod back where it was if it still fits. Returns
 * whether they all do. `whatif` holds the purchases, which began with node `first`. */
static bool replay(struct scale_planner *planner, struct whatif *whatif, size_t first,
                   const struct pointers *waiting)
{
    AUTO(pointers) sources = {0};
    AUTO(map) homes = {0};
    size_t left;

    for (size_t i = first; i < planner->imagined.count; i++)
        pointers_add(&sources, planner->imagined.items[i].supply);
    VEC_EACH (item, *waiting) {
        const struct demand *demand = *item;
        if (demand->node_name)
            map_put(&homes, demand, NULL, demand->node_name);
    }
    unplace(waiting);
    supply_forget_nodes(planner, first);
    whatif_free(whatif);
    *whatif = whatif_begin(planner->cluster);
    VEC_EACH (supply, sources)
        supply_add_node(planner, (struct supply *)*supply, false);
    do {
        left = homes.count;
        VEC_EACH (item, *waiting) {
            atom home = map_get(&homes, *item, NULL);
            if (home &&
                demand_place_on(planner, (struct demand *)*item, cluster_host(planner->cluster, home)))
                map_remove(&homes, *item, NULL);
        }
    } while (homes.count > 0 && homes.count < left);
    return homes.count == 0;
}

/* A node bought late is a new domain for the spread of pods that were placed before it. */
static void buy_and_check(struct scale_planner *planner, const struct pointers *waiting)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    size_t first = planner->imagined.count;

    demands_place_as_meant(planner);
    packing_fill(planner);
    for (int check = 0; !planner->plan->halted; check++) {
        size_t before = planner->imagined.count;
        buy(planner);
        if (!planner->interdependent || planner->imagined.count == before || check == CHECK_LIMIT ||
            replay(planner, &whatif, first, waiting))
            break;
        packing_fill(planner);
    }
    whatif_keep(&whatif);
}

static bool could_be_helped(const struct scale_planner *planner, const struct demand *demand)
{
    VEC_EACH (supply, planner->supplies) {
        if (supply->bought > 0 && !bitset_has(demand->likeness->hopeless, supply->index))
            return true;
    }
    return false;
}

/* Makes the purchases, and keeps them if `is_good` likes the result. Returns whether it did. */
static bool try_buying(struct scale_planner *planner, bool (*is_good)(struct scale_planner *planner))
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(pointers) waiting = {0};
    size_t first = planner->imagined.count;
    struct random random = *planner->request->random;

    VEC_EACH (demand, planner->demands) {
        if (!demand->node_name)
            pointers_add(&waiting, demand);
    }
    buy_and_check(planner, &waiting);
    if (!is_good || is_good(planner)) {
        whatif_keep(&whatif);
        return true;
    }
    unplace(&waiting);
    supply_forget_nodes(planner, first);
    *planner->request->random = random;
    return false;
}

static bool passes_over_none(struct scale_planner *planner)
{
    bool none = true;

    VEC_EACH (demand, planner->demands) {
        demand->was_placed = demand->node_name != NULL;
        demand->passed_over = !demand->was_placed && could_be_helped(planner, demand);
        none &= !demand->passed_over;
    }
    return none;
}

static bool helps_more_at_no_cost(struct scale_planner *planner)
{
    bool more = false;

    VEC_EACH (demand, planner->demands) {
        if (demand->was_placed && !demand->node_name)
            return false;
        more |= demand->node_name && !demand->was_placed;
    }
    return more;
}

/* Pods that could go anywhere may fill the only group that can take others. So those get a turn at going
 * first. */
void packing_buy(struct scale_planner *planner)
{
    if (try_buying(planner, passes_over_none))
        return;
    demands_sort_for_packing(planner);
    if (try_buying(planner, helps_more_at_no_cost))
        return;
    VEC_EACH (demand, planner->demands)
        demand->passed_over = false;
    demands_sort_for_packing(planner);
    try_buying(planner, NULL);
}
