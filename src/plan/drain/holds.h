/* holds.h: the room that a drain's plan counts on. */
#pragma once
#include "plan/drain/plan.h"

/* Puts in `holds` a LIST(hold) under the name of each node whose pods have a destination, in the order of the
 * moves. Call it once the plan's what-if has been undone. */
void drain_list_holds(const struct drain *drain, struct map *holds);
