/* rebalance.h: a rebalance's plan, and what is left when one has run. */
#pragma once
#include "plan/rebalance/rebalance.h"
#include "render/page/page.h"

/* The cluster is as the plan has left it, and `page` was begun before. */
void output_rebalance(struct setting *setting, enum output_format format, struct html_report *page,
                      const struct rebalance *plan);

void print_rebalance_end(const struct rebalance *last, size_t moved);
