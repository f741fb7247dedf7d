/* unhelped.h: says which group takes each pod that needs a node, or why none does. */
#pragma once
#include "plan/scale/planner.h"

void scale_list_needs(struct scale_planner *planner);
