/* terms.h: what is in a pod's way, in the few words that an operator would use. */
#pragma once
#include "base/map.h"
#include "base/value.h"

#define TERM_SHORTAGE "insufficient " /* starts a term for something that has run out */
#define TERM_POD_SLOTS "pod slots"

/* `counts` has, by term, how many of `node_count` nodes it rules out. Those that rule out all are enough:
 * "insufficient cpu and memory", or else "anti-affinity on 2 nodes, and insufficient cpu on 1". As a limit, a
 * shortage is just "cpu". NULL if there are none. */
atom terms_describe(const struct map *counts, size_t node_count, bool as_limit);
