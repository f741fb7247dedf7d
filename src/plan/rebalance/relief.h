/* relief.h: moves pods off the nodes whose requests are above a mandate's band, to those that are below it.
 */
#pragma once
#include "plan/rebalance/planner.h"

void relieve_nodes(struct rebalancing *planner, const struct mandate *mandate);
