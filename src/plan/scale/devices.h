/* devices.h: the devices that a group's nodes have, or are about to. */
#pragma once
#include "plan/scale/planner.h"

/* As they were last seen on its nodes, or else as its annotations describe them. */
LIST(device_slice) scale_slices_known(const struct scale_planner *planner, const struct node_group *group);

/* Notes the drivers that are known of the group, or that any of its nodes has. */
void scale_expect_drivers(struct scale_planner *planner, const struct node_group *group);

/* Whether one of those has yet to publish all of the node's devices. */
bool scale_lacks_devices(const struct scale_planner *planner, const struct node_group *group,
                         const struct node *node);

/* Gives a node copies of these slices, without their devices' taints, in place of any that it has. */
void scale_publish_devices(struct cluster *cluster, LIST(device_slice) slices, atom node_name);

int64_t slices_count_devices(LIST(device_slice) slices, atom driver);

/* The largest share of one driver's devices on the node that is allocated. It sets `driver` unless that is 0.
 */
double scale_device_utilization(struct cluster *cluster, const struct host *host, atom *driver);

int64_t slices_count_gpus(LIST(device_slice) slices);
