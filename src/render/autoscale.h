/* autoscale.h: a scale plan for people, for scripts and as a page. Each writes to standard output. */
#pragma once
#include "plan/scale/scale.h"
#include "render/output.h"
#include "render/page/page.h"

void scale_plan_print_text(const struct scale_plan *plan);
void scale_plan_print_json(const struct scale_plan *plan, const struct setting *setting);

/* `nodes` is a report that has been given the cluster with its new nodes. */
void scale_plan_print_html(const struct scale_plan *plan, const struct setting *setting,
                           struct html_report *nodes);

size_t scale_plan_unhelped(const struct scale_plan *plan);
