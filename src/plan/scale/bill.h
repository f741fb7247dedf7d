/* bill.h: what the groups' machines cost, before and after a plan. */
#pragma once
#include "plan/scale/options.h"
#include "plan/scale/plan.h"

/* Fills in the bill, each group's cost and each verdict's price, once all else is decided. */
void scale_add_up_bill(const struct scale_options *options, struct scale_plan *plan);
