/* nodes.h: one more node of a pool. */
#pragma once
#include "engine/cluster.h"

/* Puts in the cluster a new node like `model`, without its cordon, conditions or images, and its CSINode.
 * `name` must be unused; NULL picks one. */
const struct node *expand_node_like(struct cluster *cluster, const struct node *model, atom name);
