/* grow.h: raising groups' sizes, and noticing when that brings no nodes. */
#pragma once
#include "control/autoscaler/scaling.h"

bool growth_is_unsettled(const struct scaling *scaling, const struct node_groups *groups);
bool growth_notice_failures(struct scaling *scaling, const struct scale_plan *plan); /* any new ones? */
void growth_apply(struct scaling *scaling, const struct scale_plan *plan);
void growth_order(struct scaling *scaling, const struct node_group *group, int32_t count); /* for a swap */
