/* idle_cost.h: what each node that stays costs beyond the cheapest room for its pods. */
#pragma once
#include "plan/scale/planner.h"

void scale_find_idle_costs(struct scale_planner *planner); /* once the plan's moves have been made */
