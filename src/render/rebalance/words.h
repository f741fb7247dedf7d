/* words.h: what a rebalance's text and its page both say. */
#pragma once
#include "plan/rebalance/rebalance.h"

atom rebalance_headline(const struct rebalance *plan);
atom what_is_left(const struct rebalance *plan); /* a sentence after a space, or "" */
atom why_it_moves(const struct rebalance_move *move);
