/* holds.h: the room that a drain's plan counts on. */
#pragma once
#include "plan/drain/plan.h"

/* Puts in `holds` a LIST(hold) under the name of each node whose pods have a destination, in the order of the
 * moves. Call it once the plan's what-if has been undone. */
void drain_list_holds(const struct drain *drain, struct map *holds);

/* Its two halves, for other plans. The first is for no pods yet, so that those of like pods are equal. The
 * second takes how many pods each of those is for, by (the node whose list it goes in, hold). */
const struct hold *hold_for_pod(const struct cluster *cluster, const struct pod *placed);
void holds_from_counts(const struct cluster *cluster, const struct map *counts, struct map *holds);
