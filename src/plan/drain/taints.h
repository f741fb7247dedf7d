/* taints.h: nodes as a drain leaves them. */
#pragma once
#include "model/node.h"

#define TAINT_UNSCHEDULABLE ATOM("node.kubernetes.io/unschedulable")

/* A PreferNoSchedule taint, for the pods that tolerate a cordon. */
#define TAINT_DRAINING ATOM("berth/draining")

/* Adds a PreferNoSchedule taint to a copy of the node, or takes it off. */
const struct node *node_steered(const struct node *node, atom taint_key, bool away);

/* A cordoned copy, with the taint that the node controller adds, which spread constraints may honour. */
const struct node *node_with_cordon(const struct node *node);

/* A copy as it is once it is back from an update: uncordoned, and without the taints of its passing state. */
const struct node *node_returned(const struct node *node);
