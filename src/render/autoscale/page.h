/* page.h: a scale plan as a page. */
#pragma once
#include "plan/scale/scale.h"
#include "plan/setting.h"
#include "render/page/page.h"

void show_scale_plan(const struct scale_plan *plan, const struct setting *setting, struct html_report *nodes);
