/* gangs.h: what a drain does to the gangs whose pods it takes, other than place their replacements. */
#pragma once
#include "engine/gang_rules.h"
#include "plan/drain/plan.h"

/* After a wave, whose moves begin at `first_move`: adds to `stoppages`. */
void drain_note_stoppages(struct drain *drain, size_t first_move);

/* Gives the replacement a group that asks for nothing if its own is not known, so that the rest of it can
 * still be judged. */
void drain_suppose_group(struct drain *drain, const struct pod *replacement);

/* For a gang whose last pods leave `old_node`, and others in its domain, in one wave. `replacement` is one of
 * theirs, which all wait. Notes a doubt if they could be caught in that domain without room for all. */
void drain_doubt_domain(struct drain *drain, const struct profile *profile, const struct pod *replacement,
                        const struct node *old_node, struct bitset allowed);

/* If the pod has to join others of its gang, says so in `detail`. */
bool gang_describe_tie(const struct cluster *cluster, const struct pod *pod, struct buffer *detail);
