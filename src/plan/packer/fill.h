/* fill.h: as much worth from the pool as one bin will hold. */
#pragma once
#include "plan/packer/state.h"

/* Takes nothing out of the pool, which must be sorted. The bin gets an item of `anchor` first, unless that is
 * PACK_NONE. `noise` is the share by which chance may raise each other item's appeal. */
struct bin bin_fill(struct packer *packer, int32_t site, int32_t anchor, double noise);
