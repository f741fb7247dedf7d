/* scale_up.h: chooses the nodes to buy. Each round packs the pods that are left into each group in turn, as a
 * what-if, and keeps the packing that the expanders prefer. Later rounds build on earlier ones, so one plan
 * spans groups. */
#pragma once
#include "plan/scale/planner.h"

void scale_up(struct scale_planner *planner);
