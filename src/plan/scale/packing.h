/* packing.h: chooses nodes to buy for the planner's demands. Each round packs the pods that are left into
 * each group in turn, as a what-if, and keeps the packing that the expanders prefer. Later rounds build on
 * earlier ones, so one plan spans groups. */
#pragma once
#include "plan/scale/planner.h"

/* It may reorder the demands. */
void packing_buy(struct scale_planner *planner);

void packing_fill(struct scale_planner *planner); /* only the nodes that there are */
