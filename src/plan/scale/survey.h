/* survey.h: the state of each node and machine, and whether the cluster is well enough to be scaled. */
#pragma once
#include "plan/scale/planner.h"

enum node_state { NODE_READY, NODE_BOOTING, NODE_UNREADY, NODE_LEAVING };

enum node_state scale_member_state(const struct scale_planner *planner, const struct node_group *group,
                                   const struct member *member); /* it has a node */
bool scale_is_passing_taint(const struct scale_options *options, const struct taint *taint);
atom scale_gpu_resource(const struct node *node); /* or NULL */
int64_t scale_capacity(const struct node *node, atom resource);
void scale_survey(struct scale_planner *planner);

/* What a node adds to one of the cluster's totals, and adding it to them all. `slices` are a template's. */
int64_t scale_limited_amount(const struct scale_planner *planner, const struct node *node,
                             LIST(device_slice) slices, atom resource);
void scale_count_node(struct scale_planner *planner, const struct node *node, LIST(device_slice) slices,
                      int sign);
