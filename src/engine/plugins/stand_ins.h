/* stand_ins.h: berth's own rule, which no profile disables. A pod that could not be read goes nowhere. A node
 * that has one, or could not be read itself, takes no pod: there is no telling how much room it has.
 * Nor does a pod go anywhere that the API server would refuse to create, or that has a field which berth
 * cannot honour. */
#pragma once
#include "engine/attempt_state.h"

static inline bool stand_ins_concern(const struct attempt *attempt)
{
    return attempt->pod->unreadable || pod_refused(attempt->pod) || attempt->pod->shape->unsupported_field ||
           bitset_overlaps(attempt->among, attempt->cluster->nodes.unreadable);
}

const char *stand_ins_check(struct attempt *attempt); /* as a prefilter */

/* Names one node that the rule has closed, if there is any. */
void stand_ins_describe(const struct attempt *attempt, struct buffer *out);
