#include "plan/rebalance/relief.h"

#include "engine/owners.h"
#include "plan/rebalance/move.h"
#include "plan/rebalance/pins.h"

/* Of one resource, in parts of what a node has. */
struct bounds {
    atom resource;
    double low, high;
};

struct relief {
    struct rebalancing *planner;
    const struct mandate *mandate;
    VEC(struct bounds) bounds;
    struct pointers underused, overused; /* hosts */
};

static void relief_free(struct relief *relief)
{
    VEC_FREE(relief->bounds);
    pointers_free(&relief->underused);
    pointers_free(&relief->overused);
}

static double part_of(const struct host *host, atom resource, int64_t amount)
{
    int64_t allocatable = host_allocatable(host, resource);

    return allocatable > 0 ? (double)amount / (double)allocatable : 0;
}

/* `guest` may be NULL. */
static double use_of(const struct host *host, atom resource, const struct pod *guest)
{
    return part_of(host, resource,
                   host_requested(host, resource) + (guest ? pod_amount(guest, resource) : 0));
}

static double mean_use(const struct rebalancing *planner, atom resource)
{
    double sum = 0;

    BITSET_EACH (slot, planner->open)
        sum += use_of(planner->cluster->nodes.hosts[slot], resource, NULL);
    return sum / (double)MAX(bitset_count(planner->open), 1);
}

static void find_bounds(struct relief *relief)
{
    const struct use_band *band = relief->mandate->band;

    EACH (low, band->low) {
        struct bounds bounds = {low->name, (double)low->amount / BAND_WHOLE,
                                (double)resources_get(band->high, low->name) / BAND_WHOLE};

        if (band->around_mean) {
            double mean = mean_use(relief->planner, low->name);

            bounds = (struct bounds){low->name, MAX(mean - bounds.low, 0), mean + bounds.high};
        }
        VEC_PUSH(relief->bounds, bounds);
    }
}

static bool is_underused(const struct relief *relief, const struct host *host)
{
    VEC_EACH (bounds, relief->bounds) {
        if (use_of(host, bounds->resource, NULL) > bounds->low)
            return false;
    }
    return true;
}

/* The resource that is furthest above its bound, or NULL. */
static const struct bounds *worst_excess(const struct relief *relief, const struct host *host,
                                         const struct pod *guest)
{
    const struct bounds *worst = NULL;
    double most = 0;

    VEC_EACH (bounds, relief->bounds) {
        double excess = use_of(host, bounds->resource, guest) - bounds->high;

        worst = excess > most ? bounds : worst;
        most = MAX(most, excess);
    }
    return worst;
}

static int compare_excesses(const void *a, const void *b, void *relief)
{
    const struct host *hosts[] = {*(const struct host *const *)a, *(const struct host *const *)b};
    double excesses[COUNT_OF(hosts)];

    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        const struct bounds *worst = worst_excess(relief, hosts[i], NULL);

        excesses[i] = use_of(hosts[i], worst->resource, NULL) - worst->high;
    }
    return excesses[0] != excesses[1] ? COMPARE(excesses[1], excesses[0])
                                      : atom_compare(hosts[0]->name, hosts[1]->name);
}

/* The one that frees the most of the resource, and has not been tried; or NULL. */
static const struct pod *next_to_go(const struct relief *relief, const struct host *host, atom resource,
                                    const struct map *tried)
{
    const struct pod *best = NULL;

    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        int order = COMPARE(pod_amount(pod, resource), best ? pod_amount(best, resource) : 0);

        if ((order > 0 || (order == 0 && best && objects_compare(&pod, &best) < 0)) &&
            !map_get(tried, pod, NULL) && mandate_covers(relief->planner, relief->mandate, pod) &&
            !pin_on(relief->planner, relief->mandate->protections, pod))
            best = pod;
    }
    return best;
}

static bool try_pod(const struct relief *relief, const struct host *home, const struct pod *pod,
                    const struct bounds *excess)
{
    struct rebalancing *planner = relief->planner;
    bool shuns_siblings = rebalancing_mandate(planner, GOAL_NO_DUPLICATES, pod);
    int32_t siblings = host_count_siblings(home, pod);
    AUTO(arena) arena = {0};
    struct bitset among = bitset_new(&arena, planner->open.word_count);

    VEC_EACH (item, relief->underused) {
        const struct host *host = *item;

        bitset_set(among, host->slot,
                   !worst_excess(relief, host, pod) &&
                       !(shuns_siblings && host_count_siblings(host, pod) >= siblings));
    }
    return !bitset_is_empty(among) &&
           !try_move(planner, &(struct move_order){
                                  .pod = pod,
                                  .mandate = relief->mandate,
                                  .among = &among,
                                  .purpose = atom_format("its node is at %.0f%% of its %s, above %.0f%%",
                                                         100 * use_of(home, excess->resource, NULL),
                                                         excess->resource, 100 * excess->high)});
}

static void drop_filled(struct relief *relief)
{
    for (size_t i = relief->underused.count; i-- > 0;) {
        if (!is_underused(relief, relief->underused.items[i]))
            VEC_SWAP_OUT(relief->underused, i);
    }
}

static void relieve_node(struct relief *relief, const struct host *host)
{
    struct rebalancing *planner = relief->planner;
    const struct use_band *band = relief->mandate->band;
    AUTO(map) tried = {0};

    while (relief->underused.count > (size_t)band->spare_nodes &&
           map_count_of(&planner->spent, host->name, NULL) < band->most_per_node) {
        const struct bounds *excess = worst_excess(relief, host, NULL);
        const struct pod *pod = excess ? next_to_go(relief, host, excess->resource, &tried) : NULL;

        if (!pod || rebalancing_has_enough(planner) ||
            !rebalancing_works(planner, 10 * (relief->underused.count + host->pods.count)))
            return;
        map_put(&tried, pod, NULL, pod);
        if (try_pod(relief, host, pod, excess))
            drop_filled(relief);
    }
}

void relieve_nodes(struct rebalancing *planner, const struct mandate *mandate)
{
    AUTO(relief) relief = {.planner = planner, .mandate = mandate};

    find_bounds(&relief);
    BITSET_EACH (slot, planner->open) {
        const struct host *host = planner->cluster->nodes.hosts[slot];

        if (worst_excess(&relief, host, NULL))
            pointers_add(&relief.overused, host);
        else if (is_underused(&relief, host))
            pointers_add(&relief.underused, host);
    }
    if (relief.overused.count > 0)
        qsort_r(relief.overused.items, relief.overused.count, sizeof *relief.overused.items, compare_excesses,
                &relief);
    VEC_EACH (host, relief.overused)
        relieve_node(&relief, *host);
}
