/* buffer_size.h: which pod a CapacityBuffer keeps room for, and for how many. */
#pragma once
#include "plan/scale/planner.h"

/* Fills in the model and the count of each of the plan's `buffers`, or its problem. Changes nothing else. */
void buffers_measure(struct scale_planner *planner);
