/* fit_score.h: NodeResourcesFit's score, which says how full the node would be. See `struct plugin`. */
#pragma once
#include "engine/plugins/plugin.h"

int32_t fit_score(struct attempt *attempt, int32_t *scores);
bool fit_estimate(struct attempt *attempt, int32_t weight, estimate *sums);
void fit_score_few(struct attempt *attempt, struct few_nodes nodes, int32_t *scores);
