/* axes.h: the resources that a packing problem is measured in. */
#pragma once
#include "plan/packer/packer.h"
#include "plan/scale/supply.h"

/* A zeroed one has none. */
struct axes {
    atom resources[PACK_DIMENSIONS];
    size_t count;
};

/* Adds what the pod asks for. Resources beyond the limit are left to the engine. */
void axes_cover(struct axes *axes, const struct pod *pod);

struct amounts axes_size(const struct axes *axes, const struct pod *pod);
struct amounts axes_new_room(const struct axes *axes, const struct supply *supply);
struct amounts axes_free_room(const struct axes *axes, const struct cluster *cluster,
                              const struct host *host); /* and not held */
