/* reach.h: asks the engine which places could take each pod of a cargo.
 *
 * The packer knows no rule that spans nodes. So a pod with such a rule is given one domain here, in its turn
 * and with those before it in theirs, and may then go only to places in that domain. A running pod keeps its
 * own if it can. */
#pragma once
#include "plan/scale/cargo.h"

/* Sets each cargo's `arrival`, `kind` and `places`, which are in `arena`. The cluster is left as it was. */
void cargo_find_reach(struct scale_planner *planner, struct places *places, struct cargoes *cargo,
                      struct arena *arena);
