/* page.h: a scale plan as a page. */
#pragma once
#include "plan/scale/scale.h"
#include "plan/setting.h"
#include "render/page/page.h"

void show_scale_plan(struct html_report *report, struct setting *setting, const struct scale_plan *plan);
