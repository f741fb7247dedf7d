/* consolidate.h: swaps nodes for fewer or cheaper ones. A large fleet is searched a neighbourhood at a time,
 * and each has at most one swap, so no pod moves twice. */
#pragma once
#include "plan/scale/shrinkage.h"

/* Each does nothing unless the request's `swapping` asks for it. */

/* Finds the rest of the swap under way a place again, in the cluster as it is now. A node that only has to
 * wait is both kept and in the swap. */
void consolidation_carry_on(struct shrinkage *shrinkage);
void consolidation_search(struct shrinkage *shrinkage);
