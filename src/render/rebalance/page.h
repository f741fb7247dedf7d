/* page.h: a rebalance's plan as a page. */
#pragma once
#include "plan/rebalance/rebalance.h"
#include "render/page/page.h"

void show_rebalance(struct html_report *report, struct setting *setting, const struct rebalance *plan);
