/* status.h: the status ConfigMap, in cluster-autoscaler's YAML. */
#pragma once
#include "control/autoscaler/scaling.h"

void status_write(struct scaling *scaling, const struct scale_plan *plan);
