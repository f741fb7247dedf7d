/* verdicts.h: what keeps a member of a group, whichever other nodes go. */
#pragma once
#include "plan/drain/drain.h"
#include "plan/scale/planner.h"

/* Sets the plan's verdicts, in the order in which their nodes should go, and takes the room that drains and
 * rolls count on. Adds the names of the members that are not ready to `unusable`. */
void scale_judge_members(struct scale_planner *planner, const struct drain_options *options,
                         struct pointers *unusable);

bool verdict_keep(struct scale_verdict *verdict, enum keep_reason reason, atom note); /* returns true */

/* Whether the node is above its group's threshold, as the cluster is now. That keeps it. */
bool verdict_is_well_used(const struct scale_planner *planner, struct scale_verdict *verdict);

/* Whether a swap could take the node, which thresholds do not hinder. */
static inline bool verdict_is_open(const struct scale_verdict *verdict)
{
    return !verdict->kept || verdict->kept == KEEP_UTILIZED;
}
