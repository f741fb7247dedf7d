/* state.h: a packing while it is being searched for: its bins, and the pool of items that are in none. */
#pragma once
#include "base/random.h"
#include "plan/packer/problem.h"

struct pile_state {
    double worth;   /* of one item */
    double urgency; /* from 1: the dearer its sites, the sooner it should be given a place */
    int32_t loose;  /* in the pool */
    int32_t rank;   /* the hardest to place is first */
};

struct site_state {
    VEC(int32_t) natives; /* the piles whose home it is */
    double room_worth;
    double yield; /* how much of the worth that it could hold it has lately been filled with */
    int32_t open; /* bins */
};

struct family_state {
    int32_t bought, closed;
};

struct packer {
    const struct pack_problem *problem;
    struct amounts prices;
    struct pile_state *piles;
    struct site_state *sites;
    struct family_state *families;
    struct bins bins;
    int64_t bought;
    bool ignores_prices; /* so that the roomiest bins are opened */

    VEC(int32_t) pool;    /* piles. After packer_sort_pool, each that has loose items, by rank. */
    struct amounts loose; /* the sum of those items */

    struct random random;
    int64_t work;
};

/* Every site that exists and is not idle has an open bin, and the items without a home are in the pool. */
struct packer packer_begin(const struct pack_problem *problem);
void packer_free(struct packer *packer);

/* With a `sign` of 1 the bin opens and its items leave the pool, and with -1 the reverse. The bin is in no
 * list. */
void packer_count_bin(struct packer *packer, const struct bin *bin, int sign);
void packer_count_site(struct packer *packer, int32_t site, int sign);  /* the same without its guests */
void packer_loosen(struct packer *packer, int32_t pile, int32_t count); /* takes them, if it is negative */
void packer_sort_pool(struct packer *packer);

static inline double packer_chance(struct packer *packer) /* from 0 to 1 */
{
    return (double)(random_next(&packer->random) >> 11) * 0x1p-53;
}
