/* disruption.h: the controller that keeps each PodDisruptionBudget's status. */
#pragma once
#include "cluster/reconciler.h"

struct reconciler *disruption_controller_new(struct store *store);

int64_t desired_healthy(const struct tree *budget, int64_t expected_pods);
