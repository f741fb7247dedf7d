/* json.h: a scale plan for scripts. */
#pragma once
#include "plan/scale/scale.h"
#include "plan/setting.h"

void write_scale_plan(const struct scale_plan *plan, const struct setting *setting);
