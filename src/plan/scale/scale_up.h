/* scale_up.h: imagines the nodes that are on their way, and then those to buy. */
#pragma once
#include "plan/scale/planner.h"

void scale_up(struct scale_planner *planner);
