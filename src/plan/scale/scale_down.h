/* scale_down.h: chooses the nodes to remove. They are emptied one after another in a single drain, so that
 * the room which one's pods take is not promised to another's. */
#pragma once
#include "plan/scale/planner.h"

void scale_down(struct scale_planner *planner);
