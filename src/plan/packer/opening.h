/* opening.h: which bin to open next. */
#pragma once
#include "plan/packer/state.h"

/* The one that gives most worth for its price, among those that hold the pool's hardest item. Its site is
 * PACK_NONE if none can. As bin_fill otherwise. */
struct bin bin_choose(struct packer *packer, double noise);

/* Gives each bin that is bought to the smallest family that has its like at the same price. */
void bins_even_out(struct packer *packer);
