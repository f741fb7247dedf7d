/* buffers.h: CapacityBuffers. Each is a number of stand-ins, which come after every real pod, and which may
 * move to let a node go. */
#pragma once
#include "plan/scale/planner.h"

/* Adds them to the planner's demands, after the pending pods. */
void buffers_gather(struct scale_planner *planner);

/* Completes the plan's `buffers`, once the demands have been placed. */
void buffers_judge(struct scale_planner *planner);
