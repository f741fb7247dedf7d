/* budgets.h: what becomes of the evictees that their budgets hold back. */
#pragma once
#include "engine/budget.h"
#include "plan/drain/place.h"

struct budget_state drain_measure(struct drain *drain, const struct budget *budget);

/* Takes the budgets that an operator may lift off the evictees that they hold back. Returns whether there are
 * any. */
bool drain_suppose_lifts(struct drain *drain, struct evictees *evictees);

/* Adds a blocker for each evictee that is left, and a condition for each that went thanks to a lift. */
void drain_conclude(struct drain *drain, const struct evictees *evictees);
