/* inferred_groups.h: groups for a cluster that no machine API describes. Only a plan can use them. */
#pragma once
#include "model/group.h"
#include "plan/scale/options.h"

enum { INFERRED_GROWTH = 1000 };

/* Adds to `groups`, which is empty, one for each set of like nodes. Each may shrink to nothing, or grow by
 * INFERRED_GROWTH. Control-plane and virtual nodes are in none. */
void scale_infer_groups(struct node_groups *groups, const struct cluster *cluster,
                        const struct scale_options *options, const struct group_options *defaults);
