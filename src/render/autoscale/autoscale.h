/* autoscale.h: a scale plan on standard output. */
#pragma once
#include "plan/scale/scale.h"
#include "render/output.h"
#include "render/page/page.h"

/* A plan's `preview`, whose context is a struct html_report. */
void draw_scaled_cluster(void *report, const struct cluster *cluster);

/* For a page, `nodes` is the report that the preview has drawn on. */
void output_scale_plan(const struct setting *setting, enum output_format format,
                       const struct scale_plan *plan, struct html_report *nodes);
