/* fill.h: as much worth from the pool as one bin will hold. */
#pragma once
#include "plan/packer/state.h"

/* Takes nothing out of the pool, which must be sorted. The bin gets an item of `anchor` first, unless that is
 * PACK_NONE. `noise`, from 0 to 1, is how far chance may sway the choice of the others. */
struct bin bin_fill(struct packer *packer, int32_t site, int32_t anchor, double noise);
