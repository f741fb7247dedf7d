/* rebalance.h: a rebalance's plan, and what is left when one has run. */
#pragma once
#include "plan/rebalance/rebalance.h"
#include "render/output.h"

void output_rebalance(const struct setting *setting, enum output_format format, const struct rebalance *plan);

atom rebalance_headline(const struct rebalance *plan);
void print_rebalance_end(const struct rebalance *last, size_t moved);
