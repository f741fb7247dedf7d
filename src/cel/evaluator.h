/* evaluator.h: evaluates a checked tree. */
#pragma once
#include "cel/expr.h"

/* `slots` has the environment's variables, and room for the tree's own. May jump to `run->stop`. */
struct datum cel_value_of(struct cel_run *run, struct datum *slots, const struct expr *expr);
