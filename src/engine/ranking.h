/* ranking.h: the scores of the nodes that fit, and the best among them. */
#pragma once
#include "engine/attempt_state.h"

void attempt_score(struct attempt *attempt); /* fills `totals` */

/* Keeps those of `nodes`, which all fit, that have the top score. It goes by `totals` if they are filled, and
 * otherwise finds the same nodes with less work. */
void attempt_keep_best(struct attempt *attempt, struct bitset nodes);
