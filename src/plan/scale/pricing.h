/* pricing.h: what must be known of groups to price them, and which of them have no price. */
#pragma once
#include "plan/scale/options.h"
#include "plan/scale/plan.h"

/* Sets each group's `gpu_devices`, which its price may depend on. */
void scale_note_gpu_devices(struct node_groups *groups, const struct cluster *cluster);

/* Names each in a warning, if prices matter at all. The bill has been added up. */
void scale_warn_of_unpriced(const struct scale_options *options, struct scale_plan *plan);
