/* consignments.h: which pods each new node was bought for. A tight packing cannot be found twice by chance,
 * so each decision hands it on to the next. */
#pragma once
#include "plan/scale/planner.h"

/* Places demands as the history's consignments say, where they still fit. */
void consignments_follow(struct scale_planner *planner);

/* Sets the plan's, while the demands are on their nodes. */
void consignments_list(struct scale_planner *planner);
