/* nodes.h: one more node of a pool. */
#pragma once
#include "engine/cluster.h"

/* Puts in the cluster a new node like `model`, without its cordon, conditions or images, and its CSINode and
 * ResourceSlices. `name` must be unused; NULL picks one. */
const struct node *expand_node_like(struct cluster *cluster, const struct node *model, atom name);

/* The slices that name a node, of their pools' newest generations. */
LIST(device_slice) slices_of_node(const struct cluster *cluster, atom node_name);

/* Puts in the cluster what drivers would publish for a node like the one that has `slices`, in pools of its
 * own. Neither node need be there. */
void expand_slices_like(struct cluster *cluster, LIST(device_slice) slices, atom node_name);
