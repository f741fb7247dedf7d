/* page.h: a drain's plan as a page. */
#pragma once
#include "plan/drain/drain.h"
#include "render/page/page.h"

void show_drain(struct html_report *report, struct setting *setting, const struct drain *drain,
                atom_list nodes);
