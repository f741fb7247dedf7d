#include "plan/packer/opening.h"

#include "plan/packer/fill.h"

enum { SHORTLIST = 6 };

struct prospect {
    int32_t site;
    double most_worth; /* that the pool could fill it with */
    double price;      /* with chance counted in */
    double hope;
};

static bool can_open(const struct packer *packer, size_t index)
{
    const struct site *site = &packer->problem->sites.items[index];

    if (site->tenure != TENURE_FOR_SALE)
        return site->tenure == TENURE_IDLE && !packer->sites[index].open;
    return packer->sites[index].open < site->stock && packer->bought < packer->problem->most_bought &&
           packer->families[site->family].closed == 0;
}

static struct prospect prospect_of(struct packer *packer, size_t index, double noise)
{
    const struct pack_problem *problem = packer->problem;
    const struct site *site = &problem->sites.items[index];
    struct prospect prospect = {.site = (int32_t)index,
                                .price = (packer->ignores_prices ? 1 : site->price) *
                                         (1 + noise * packer_chance(packer))};

    for (size_t d = 0; d < problem->dimensions; d++)
        prospect.most_worth += MIN(site->room.of[d], packer->loose.of[d]) * packer->prices.of[d];
    prospect.hope = prospect.most_worth * packer->sites[index].yield / prospect.price;
    return prospect;
}

/* Best first. Returns how many there are. */
static size_t shortlist(struct packer *packer, const struct pile *anchor, double noise,
                        struct prospect list[SHORTLIST + 1])
{
    size_t count = 0;

    BITSET_EACH (site, anchor->sites) {
        packer->work += 2;
        if (!can_open(packer, site) || !amounts_fit(&anchor->size, &packer->problem->sites.items[site].room,
                                                    packer->problem->dimensions))
            continue;
        struct prospect prospect = prospect_of(packer, site, noise);
        size_t place = count;
        for (; place > 0 && list[place - 1].hope < prospect.hope; place--)
            list[place] = list[place - 1];
        list[place] = prospect;
        count = MIN(count + 1, SHORTLIST);
    }
    return count;
}

struct bin bin_choose(struct packer *packer, double noise)
{
    int32_t anchor = packer->pool.items[0];
    struct prospect list[SHORTLIST + 1];
    size_t count = shortlist(packer, &packer->problem->piles.items[anchor], noise, list);
    struct bin best = {.site = PACK_NONE};
    double best_bargain = 0;

    for (const struct prospect *prospect = list; prospect < list + count; prospect++) {
        if (prospect->most_worth / prospect->price <= best_bargain)
            continue;
        struct bin bin = bin_fill(packer, prospect->site, anchor, noise);
        double *yield = &packer->sites[bin.site].yield;

        *yield += (bin.worth / prospect->most_worth - *yield) / 8;
        if (bin.worth / prospect->price > best_bargain) {
            best_bargain = bin.worth / prospect->price;
            VEC_FREE(best.guests);
            best = bin;
        } else {
            VEC_FREE(bin.guests);
        }
    }
    return best;
}

static bool could_take_over(const struct packer *packer, const struct bin *bin, size_t site)
{
    const struct pack_problem *problem = packer->problem;
    struct amounts load = {0};

    VEC_EACH (pile, bin->guests) {
        if (!bitset_has(problem->piles.items[*pile].sites, site))
            return false;
        amounts_add(&load, &problem->piles.items[*pile].size, 1, problem->dimensions);
    }
    return amounts_fit(&load, &problem->sites.items[site].room, problem->dimensions);
}

static int32_t family_size(const struct packer *packer, const struct site *site)
{
    return packer->problem->families.items[site->family].size + packer->families[site->family].bought;
}

void bins_even_out(struct packer *packer)
{
    const struct site *sites = packer->problem->sites.items;

    VEC_EACH (bin, packer->bins) {
        if (sites[bin->site].tenure != TENURE_FOR_SALE)
            continue;
        packer_count_site(packer, bin->site, -1);
        for (size_t other = 0; other < packer->problem->sites.count; other++) {
            if (sites[other].tenure == TENURE_FOR_SALE && sites[other].price == sites[bin->site].price &&
                family_size(packer, &sites[other]) < family_size(packer, &sites[bin->site]) &&
                can_open(packer, other) && could_take_over(packer, bin, other))
                bin->site = (int32_t)other;
        }
        packer_count_site(packer, bin->site, 1);
    }
}
