/* waves.h: which of a rebalance's moves can be made together. */
#pragma once
#include "plan/rebalance/plan.h"

/* Numbers the moves, which were planned one after another, and sorts them by wave. */
void rebalance_arrange_waves(struct rebalance *plan, int32_t wave_size);
