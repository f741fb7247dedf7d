/* waves.h: the waves of a drain. Each takes the pods that their budgets let go, removes them all, and then
 * places their replacements, which restore the budgets for the next. */
#pragma once
#include "plan/drain/place.h"

/* Moves those that it can, and adds a blocker for each of the rest. */
void drain_run_waves(struct drain *drain, struct evictees *evictees);
