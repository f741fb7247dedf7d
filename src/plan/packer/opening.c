#include "plan/packer/opening.h"

#include "plan/packer/fill.h"

enum { SHORTLIST = 6 };

struct prospect {
    int32_t site;
    double most_worth; /* that the pool could fill it with */
    double price;      /* with chance and ties counted in */
    double hope;
};

static bool can_open(const struct packer *packer, size_t index)
{
    const struct site *site = &packer->problem->sites.items[index];

    if (site->tenure != TENURE_FOR_SALE)
        return site->tenure == TENURE_IDLE && !packer->sites[index].open;
    return packer->sites[index].open < site->stock && packer->bought < packer->problem->most_bought &&
           (site->family == PACK_NONE || packer->families[site->family].closed == 0);
}

static struct prospect prospect_of(struct packer *packer, size_t index, double noise)
{
    const struct pack_problem *problem = packer->problem;
    const struct site *site = &problem->sites.items[index];
    struct prospect prospect = {.site = (int32_t)index,
                                .price = site->price * (1 + noise * packer_chance(packer))};

    if (site->tenure == TENURE_FOR_SALE && site->family != PACK_NONE)
        prospect.price *= 1 + 1e-7 * (1 + problem->families.items[site->family].size +
                                      packer->families[site->family].bought);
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
