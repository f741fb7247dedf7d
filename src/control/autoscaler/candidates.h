/* candidates.h: the soft taint that steers new pods away from unneeded nodes, so that they stay unneeded. */
#pragma once
#include "control/autoscaler/scaling.h"
#include "control/errand.h"

/* The changes that are under way. A zeroed one has none. */
struct candidates {
    VEC(struct candidacy *) changes;
};

void candidates_update(struct candidates *candidates, struct scaling *scaling, const struct scale_plan *plan);
void candidates_step(struct candidates *candidates);
void candidates_free(struct candidates *candidates);
