/* blockers.h: the pods that keep a node from being removed, however much room there is elsewhere. */
#pragma once
#include "plan/scale/planner.h"

/* The first by name, or one with PIN_NONE. */
struct scale_pin scale_find_pin(const struct scale_planner *planner, const struct host *host);
