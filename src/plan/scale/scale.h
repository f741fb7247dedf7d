/* scale.h: one decision of the autoscaler: which groups grow, which nodes can go together, and why the rest
 * stays as it is. The cluster is left as it was. A plan retains nothing, so it lasts until the next sweep. */
#pragma once
#include "engine/placement.h"
#include "plan/scale/inferred_groups.h"
#include "plan/scale/plan.h"
#include "plan/scale/pricing.h"
#include "plan/scale/request.h"
#include "plan/scale/taints.h"

struct scale_plan scale_plan_make(const struct scale_request *request);

/* Inside the caller's what-if, takes away the expendable pods, and puts their nodes' names in `squatted`. */
void scale_drop_expendable(struct cluster *cluster, const struct scale_options *options,
                           struct map *squatted);
