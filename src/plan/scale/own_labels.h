/* own_labels.h: the labels whose value is their node's name in some form, such as a local disk driver's. A
 * new node gets values of its own there, so they are never copied. */
#pragma once
#include "engine/cluster.h"

bool label_names_node(const struct label *label, const struct node *node); /* which others may share */

/* The node's labels, with a blank for each such value. Those that its group declares are left as they are. */
LIST(label) own_labels_blank(const struct cluster *cluster, const struct node *node, LIST(label) declared);

LIST(label) own_labels_fill(LIST(label) labels, atom node_name);
