/* text.h: a scale plan for a terminal. */
#pragma once
#include "plan/scale/scale.h"

void print_scale_plan(const struct scale_plan *plan);
