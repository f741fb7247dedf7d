/* pins.h: why a pod must stay where it is, however good another node would be. */
#pragma once
#include "plan/rebalance/planner.h"

/* "it has no controller", or NULL if it may move. */
atom pin_on(struct rebalancing *planner, const struct protections *protections, const struct pod *pod);

/* For a pod without a pin: fills in how fast its workload and its budget let pods go, and whether it surges.
 */
void pace_move(struct rebalancing *planner, struct rebalance_move *move);
