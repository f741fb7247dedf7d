/* swaps.h: carries out one swap at a time. It orders the new nodes, waits until all are ready, and then lets
 * the old ones be removed like any others. Until then the old nodes are not touched. */
#pragma once
#include "control/autoscaler/scaling.h"

enum swapping swaps_prepare(struct scaling *scaling); /* for the next plan */
void swaps_review(struct scaling *scaling, const struct scale_plan *plan);

/* Whether the removal of a node that the plan takes away may begin, as far as swaps are concerned. */
bool swaps_allow(const struct scaling *scaling, const struct scale_plan *plan,
                 const struct scale_verdict *verdict);

void swaps_forget(struct scaling *scaling);
