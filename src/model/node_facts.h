/* node_facts.h: what a node's labels and status say of its machine. */
#pragma once
#include "model/node.h"

atom node_region(const struct node *node);        /* or NULL */
atom node_instance_type(const struct node *node); /* or NULL */
bool node_is_control_plane(const struct node *node);

/* A manifest may give only what is allocatable. */
int64_t node_capacity(const struct node *node, atom resource);
