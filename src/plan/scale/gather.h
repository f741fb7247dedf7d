/* gather.h: finds what wants room: single pods, gangs, and groups whose pods are still to be made. */
#pragma once
#include "plan/scale/planner.h"

void scale_gather(struct scale_planner *planner);
