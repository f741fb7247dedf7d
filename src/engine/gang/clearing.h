/* clearing.h: the least harmful pods to do without, over all domains, so that a gang's minimum fits. */
#pragma once
#include "engine/gang/occupants.h"
#include "engine/reserve.h"

/* Its values last until the next sweep. */
struct clearing {
    VEC(struct placement) placements; /* empty if there is no way */
    struct pointers victims;
    double harm;
};

/* Changes nothing in the cluster, but the fitting is of no use afterwards. */
struct clearing clearing_find(struct fitting *fitting, struct levels *levels, enum purpose purpose,
                              int64_t stuck_by_s);
void clearing_free(struct clearing *clearing);
