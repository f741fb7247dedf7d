#include "plan/packer/packer.h"

#include "base/work.h"
#include "plan/packer/fill.h"
#include "plan/packer/opening.h"

enum {
    UNPACK_LIMIT = 8,
    PATIENCE = 300, /* tries without a saving before the search ends, and more for each bin */
    PATIENCE_PER_BIN = 40,
};

/* One try: some bins are unpacked, and others take their place. */
struct repacking {
    struct bins before, after;
    VEC(int32_t) staying; /* the sites that exist and are to be open afterwards */
};

static const struct site *site_of(const struct packer *packer, const struct bin *bin)
{
    return &packer->problem->sites.items[bin->site];
}

static double idle_worth(const struct packer *packer, const struct bin *bin)
{
    return packer->sites[bin->site].room_worth - bin->worth;
}

static double cost_of(const struct packer *packer, const struct bins *bins)
{
    double cost = 0;

    VEC_EACH (bin, *bins)
        cost += site_of(packer, bin)->price;
    return cost;
}

/* At one cost, idle room is better gathered in few bins: one of them may then be done without. */
static double concentration_of(const struct packer *packer, const struct bins *bins)
{
    double sum = 0;

    VEC_EACH (bin, *bins)
        sum += idle_worth(packer, bin) * idle_worth(packer, bin);
    return sum;
}

static void open_bin(struct packer *packer, struct bins *bins, struct bin bin)
{
    packer_count_bin(packer, &bin, 1);
    packer_sort_pool(packer);
    VEC_PUSH(*bins, bin);
}

/* Returns how many items have no place. */
static int64_t pack_homeless(struct packer *packer)
{
    int64_t left_out = 0;

    while (packer->pool.count > 0) {
        struct bin bin = bin_choose(packer, 0);
        int32_t hardest = packer->pool.items[0];

        if (bin.site != PACK_NONE) {
            open_bin(packer, &packer->bins, bin);
        } else {
            left_out += packer->piles[hardest].loose;
            packer_loosen(packer, hardest, -packer->piles[hardest].loose);
            packer_sort_pool(packer);
        }
    }
    return left_out;
}

static struct packer first_packing(const struct pack_problem *problem)
{
    struct packer thrifty = packer_begin(problem);
    int64_t left_out = pack_homeless(&thrifty);

    if (left_out == 0 || !problem->limit_lasts || thrifty.bought < problem->most_bought)
        return thrifty;

    struct packer roomy = packer_begin(problem);
    roomy.ignores_prices = true;
    bool helps = pack_homeless(&roomy) < left_out;
    roomy.ignores_prices = false;
    packer_free(helps ? &thrifty : &roomy);
    return helps ? roomy : thrifty;
}

static bool may_close(const struct packer *packer, const struct site *site)
{
    if (site->tenure != TENURE_OCCUPIED || site->family == PACK_NONE)
        return site->tenure != TENURE_FIXED;
    return packer->families[site->family].closed < packer->problem->families.items[site->family].spare;
}

static void unpack(struct packer *packer, struct repacking *repacking, size_t position, bool closes)
{
    struct bin bin = packer->bins.items[position];
    const struct site *site = site_of(packer, &bin);

    VEC_SWAP_OUT(packer->bins, position);
    VEC_PUSH(repacking->before, bin);
    if (site->tenure >= TENURE_OCCUPIED && !(closes && may_close(packer, site))) {
        VEC_PUSH(repacking->staying, bin.site);
        VEC_EACH (pile, bin.guests)
            packer_loosen(packer, *pile, 1);
    } else {
        packer_count_bin(packer, &bin, -1);
    }
}

static bool hosts_native_of(const struct packer *packer, const struct bin *bin, int32_t home)
{
    VEC_EACH (pile, bin->guests) {
        if (packer->problem->piles.items[*pile].home == home)
            return true;
    }
    return false;
}

/* Brings a closed home's items back to it, so that no early choice is final. */
static void reopen(struct packer *packer, struct repacking *repacking, int32_t home)
{
    for (size_t i = packer->bins.count; i-- > 0;) {
        packer->work += (int64_t)packer->bins.items[i].guests.count / 4;
        if (hosts_native_of(packer, &packer->bins.items[i], home))
            unpack(packer, repacking, i, random_below(&packer->random, 3) == 0);
    }
    packer_count_site(packer, home, 1);
    VEC_PUSH(repacking->staying, home);
}

static size_t pick_bin(struct packer *packer, uint64_t entrants)
{
    size_t best = random_below(&packer->random, packer->bins.count);

    while (--entrants > 0) {
        size_t other = random_below(&packer->random, packer->bins.count);
        if (idle_worth(packer, &packer->bins.items[other]) > idle_worth(packer, &packer->bins.items[best]))
            best = other;
    }
    return best;
}

static void unpack_some(struct packer *packer, struct repacking *repacking)
{
    size_t site = random_below(&packer->random, packer->problem->sites.count);
    size_t count = 1 + random_below(&packer->random, 3) + random_below(&packer->random, 3);

    if (packer->problem->sites.items[site].tenure == TENURE_OCCUPIED && !packer->sites[site].open &&
        random_below(&packer->random, 4) == 0)
        reopen(packer, repacking, (int32_t)site);
    else if (random_below(&packer->random, 16) == 0)
        count = UNPACK_LIMIT;
    while (repacking->before.count < count && packer->bins.count > 0)
        unpack(packer, repacking, pick_bin(packer, UINT64_C(1) << random_below(&packer->random, 4)),
               random_below(&packer->random, 2) == 0);
    packer_sort_pool(packer);
}

static bool families_are_in_order(const struct packer *packer, const struct bins *bins)
{
    VEC_EACH (bin, *bins) {
        int32_t family = site_of(packer, bin)->family;
        if (family != PACK_NONE && packer->families[family].bought > 0 && packer->families[family].closed > 0)
            return false;
    }
    return true;
}

/* Returns whether every loose item has a place again, for no more than `budget`. */
static bool repack(struct packer *packer, struct repacking *repacking, double budget)
{
    static const double noises[] = {0.01, 0.01, 0.03, 0.1, 0.5, 4};
    double noise = noises[random_below(&packer->random, COUNT_OF(noises))];

    while (repacking->staying.count > 0) {
        size_t next = random_below(&packer->random, repacking->staying.count);
        struct bin bin = bin_fill(packer, repacking->staying.items[next], PACK_NONE, noise);

        VEC_SWAP_OUT(repacking->staying, next);
        VEC_EACH (pile, bin.guests)
            packer_loosen(packer, *pile, -1);
        packer_sort_pool(packer);
        VEC_PUSH(repacking->after, bin);
    }
    budget -= cost_of(packer, &repacking->after);
    while (packer->pool.count > 0 && budget > 0) {
        struct bin bin = bin_choose(packer, noise);
        if (bin.site == PACK_NONE)
            return false;
        budget -= site_of(packer, &bin)->price;
        open_bin(packer, &repacking->after, bin);
    }
    return packer->pool.count == 0 && budget >= 0 && families_are_in_order(packer, &repacking->before);
}

static void restore(struct packer *packer, struct repacking *repacking)
{
    VEC_EACH (bin, repacking->after)
        packer_count_bin(packer, bin, -1);
    VEC_EACH (bin, repacking->before)
        packer_count_bin(packer, bin, 1);
    packer->pool.count = 0;
}

/* Returns whether it has saved anything. */
static bool try_repacking(struct packer *packer)
{
    struct repacking repacking = {0};

    unpack_some(packer, &repacking);

    double cost = cost_of(packer, &repacking.before), rounding = cost * 1e-9;
    bool packed = repack(packer, &repacking, cost + rounding);
    bool saves = packed && cost_of(packer, &repacking.after) < cost - rounding;
    bool keeps = saves || (packed && concentration_of(packer, &repacking.after) >=
                                         concentration_of(packer, &repacking.before));
    struct bins *kept = keeps ? &repacking.after : &repacking.before;

    if (!keeps)
        restore(packer, &repacking);
    VEC_EACH (bin, *kept)
        VEC_PUSH(packer->bins, *bin);
    kept->count = 0;
    packer->loose = (struct amounts){0};
    packer->work += 64;
    work_tick();
    bins_free(&repacking.before);
    bins_free(&repacking.after);
    VEC_FREE(repacking.staying);
    return saves;
}

static int compare_sites(const void *a, const void *b)
{
    const struct bin *first = a, *second = b;
    int order = COMPARE(first->site, second->site);

    return order ? order : COMPARE(second->worth, first->worth);
}

struct pack_result pack_cheaply(const struct pack_problem *problem)
{
    AUTO(packer) packer = first_packing(problem);
    struct pack_result result = {0};
    size_t fruitless = 0;

    while (packer.bins.count > 0 && fruitless < PATIENCE + PATIENCE_PER_BIN * packer.bins.count &&
           !(result.cut_short = packer.work >= problem->work_limit))
        fruitless = try_repacking(&packer) ? 0 : fruitless + 1;
    bins_even_out(&packer);
    VEC_SORT(packer.bins, compare_sites);
    result.bins = packer.bins;
    result.work = packer.work;
    packer.bins = (struct bins){0};
    return result;
}

void pack_result_free(struct pack_result *result)
{
    bins_free(&result->bins);
}
