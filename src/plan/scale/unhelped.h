/* unhelped.h: says which group takes each pod that needs a node, or why none does. */
#pragma once
#include "plan/scale/planner.h"

void scale_list_needs(struct scale_planner *planner);

/* Why each group's next node would not take the pod, as things are. */
LIST(group_refusal) scale_refusals_of(struct scale_planner *planner, const struct demand *demand);
