/* autoscale.h: a scale plan on standard output. */
#pragma once
#include "plan/scale/scale.h"
#include "render/output.h"
#include "render/page/page.h"

/* For a page the plan has been carried out on the cluster, and `page` was begun before. */
void output_scale_plan(struct setting *setting, enum output_format format, struct html_report *page,
                       const struct scale_plan *plan);
