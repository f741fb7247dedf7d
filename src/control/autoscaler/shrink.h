/* shrink.h: the timers and limits that stand between a node that could go and its removal. */
#pragma once
#include "control/autoscaler/scaling.h"

void shrink_review(struct scaling *scaling, const struct scale_plan *plan); /* the removals under way */
void shrink_apply(struct scaling *scaling, const struct scale_plan *plan);
