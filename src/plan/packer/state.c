#include "plan/packer/state.h"

#include "plan/packer/unit_prices.h"

#include <math.h>

/* Of the whole, for each resource. Without it, one that is plentiful for now would be squandered, and an item
 * that asks for nothing else would be worth no place. */
#define LEAST_SHARE 0.01

void packer_loosen(struct packer *packer, int32_t pile, int32_t count)
{
    if (packer->piles[pile].loose == 0 && count > 0)
        VEC_PUSH(packer->pool, pile);
    packer->piles[pile].loose += count;
    amounts_add(&packer->loose, &packer->problem->piles.items[pile].size, count, packer->problem->dimensions);
}

static int compare_ranks(const void *a, const void *b, void *piles)
{
    const struct pile_state *states = piles;

    return COMPARE(states[*(const int32_t *)a].rank, states[*(const int32_t *)b].rank);
}

void packer_sort_pool(struct packer *packer)
{
    int32_t *pool = packer->pool.items;
    size_t kept = 0;
    bool sorted = true;

    VEC_EACH (pile, packer->pool) {
        if (packer->piles[*pile].loose == 0)
            continue;
        sorted &= kept == 0 || packer->piles[pool[kept - 1]].rank < packer->piles[*pile].rank;
        pool[kept++] = *pile;
    }
    packer->pool.count = kept;
    if (sorted)
        return;
    qsort_r(pool, kept, sizeof *pool, compare_ranks, packer->piles);
    packer->work += 8 * (int64_t)kept;
    kept = 0;
    VEC_EACH (pile, packer->pool) { /* one that was taken and loosened again is there twice */
        if (kept == 0 || pool[kept - 1] != *pile)
            pool[kept++] = *pile;
    }
    packer->pool.count = kept;
}

void packer_count_site(struct packer *packer, int32_t site, int sign)
{
    const struct site *given = &packer->problem->sites.items[site];

    packer->sites[site].open += sign;
    VEC_EACH (pile, packer->sites[site].natives)
        packer_loosen(packer, *pile, -sign * packer->problem->piles.items[*pile].count);
    packer->bought += given->tenure == TENURE_FOR_SALE ? sign : 0;
    if (given->tenure == TENURE_FOR_SALE)
        packer->families[given->family].bought += sign;
    if (given->family != PACK_NONE && given->tenure == TENURE_OCCUPIED)
        packer->families[given->family].closed -= sign;
}

void packer_count_bin(struct packer *packer, const struct bin *bin, int sign)
{
    packer_count_site(packer, bin->site, sign);
    VEC_EACH (pile, bin->guests)
        packer_loosen(packer, *pile, -sign);
}

/* By what is for sale or, with nothing, by what there is. */
static void set_prices(struct packer *packer)
{
    const struct pack_problem *problem = packer->problem;
    struct priced_room *rooms = xcalloc(problem->sites.count + 1, sizeof *rooms);
    struct amounts total = {0};
    bool sells = false;
    size_t count = 0;

    VEC_EACH (pile, problem->piles)
        amounts_add(&total, &pile->size, pile->count, problem->dimensions);
    VEC_EACH (site, problem->sites)
        sells |= site->tenure == TENURE_FOR_SALE;
    VEC_EACH (site, problem->sites) {
        if (site->price <= 0 || (sells && site->tenure != TENURE_FOR_SALE))
            continue;
        rooms[count] = (struct priced_room){site->room, site->price};
        VEC_EACH (native, packer->sites[site - problem->sites.items].natives) {
            const struct pile *pile = &problem->piles.items[*native];
            amounts_add(&rooms[count].room, &pile->size, pile->count, problem->dimensions);
        }
        count++;
    }
    packer->prices = unit_prices_for(&total, rooms, count, problem->dimensions);
    free(rooms);

    double whole = amounts_dot(&total, &packer->prices, problem->dimensions);
    for (size_t d = 0; d < problem->dimensions; d++)
        packer->prices.of[d] += total.of[d] > 0 ? LEAST_SHARE * (whole > 0 ? whole : 1) / total.of[d] : 0;
}

/* Against the best bargain of all, the best among the pile's sites that are for sale. */
static double urgency_of(const struct packer *packer, const struct pile *pile, const double *bargains,
                         double best)
{
    double own = best / 2;

    BITSET_EACH (site, pile->sites) {
        if (bargains[site] > own &&
            amounts_fit(&pile->size, &packer->problem->sites.items[site].room, packer->problem->dimensions))
            own = bargains[site];
    }
    return own > 0 ? round(10 * best / own) / 10 : 1;
}

static int compare_hardness(const void *a, const void *b, void *piles)
{
    const int32_t *first = a, *second = b;
    const struct pile_state *states = piles;
    int order = COMPARE(states[*second].urgency, states[*first].urgency);

    order = order ? order : COMPARE(states[*second].worth, states[*first].worth);
    return order ? order : COMPARE(*first, *second);
}

static void rank_piles(struct packer *packer)
{
    const struct pack_problem *problem = packer->problem;
    double *bargains = xcalloc(problem->sites.count + 1, sizeof *bargains), best = 0;
    int32_t *order = xcalloc(problem->piles.count + 1, sizeof *order);

    for (size_t i = 0; i < problem->sites.count; i++) {
        const struct site *site = &problem->sites.items[i];
        packer->sites[i].room_worth = amounts_dot(&site->room, &packer->prices, problem->dimensions);
        bargains[i] = site->tenure == TENURE_FOR_SALE ? packer->sites[i].room_worth / site->price : 0;
        best = MAX(best, bargains[i]);
    }
    for (size_t i = 0; i < problem->piles.count; i++) {
        const struct pile *pile = &problem->piles.items[i];
        packer->piles[i].worth = amounts_dot(&pile->size, &packer->prices, problem->dimensions);
        packer->piles[i].urgency = urgency_of(packer, pile, bargains, best);
        order[i] = (int32_t)i;
    }
    qsort_r(order, problem->piles.count, sizeof *order, compare_hardness, packer->piles);
    for (size_t i = 0; i < problem->piles.count; i++)
        packer->piles[order[i]].rank = (int32_t)i;
    free(bargains);
    free(order);
}

struct packer packer_begin(const struct pack_problem *problem)
{
    struct packer packer = {.problem = problem,
                            .piles = xcalloc(problem->piles.count + 1, sizeof *packer.piles),
                            .sites = xcalloc(problem->sites.count + 1, sizeof *packer.sites),
                            .families = xcalloc(problem->families.count + 1, sizeof *packer.families)};

    for (int32_t i = 0; (size_t)i < problem->piles.count; i++) {
        const struct pile *pile = &problem->piles.items[i];
        if (pile->home == PACK_NONE)
            packer_loosen(&packer, i, pile->count);
        else
            VEC_PUSH(packer.sites[pile->home].natives, i);
    }
    for (int32_t i = 0; (size_t)i < problem->sites.count; i++) {
        packer.sites[i].yield = 1;
        packer.sites[i].open = problem->sites.items[i].tenure >= TENURE_OCCUPIED;
        if (packer.sites[i].open)
            VEC_PUSH(packer.bins, (struct bin){.site = i});
    }
    set_prices(&packer);
    rank_piles(&packer);
    packer_sort_pool(&packer);
    return packer;
}

void packer_free(struct packer *packer)
{
    for (size_t i = 0; i < packer->problem->sites.count; i++)
        VEC_FREE(packer->sites[i].natives);
    free(packer->piles);
    free(packer->sites);
    free(packer->families);
    bins_free(&packer->bins);
    VEC_FREE(packer->pool);
}
