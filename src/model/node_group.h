/* node_group.h: one node group: its bounds, its options and its members. It retains nothing. */
#pragma once
#include "model/device.h"
#include "model/machine.h"

#define GROUP_SIZE_LIMIT 1000000

/* What a group's autoscaling-options annotations can override. */
struct group_options {
    double utilization_threshold, gpu_utilization_threshold;
    int64_t unneeded_ms, unready_ms, provision_ms, startup_ms;
    bool ignore_daemon_utilization;
};

struct member {
    const struct machine *machine; /* NULL in a MachinePool that has no Machines */
    const struct node *node;       /* NULL until it registers */
};

struct node_group {
    atom name; /* its top owner's namespace/name */
    atom id;   /* Kind/namespace/name, as cluster-autoscaler calls it */
    const struct scalable *source;
    int32_t min_size, max_size, target;
    struct group_options options;
    VEC(struct member) members;
    const struct node *described;        /* a node as the annotations and the template describe it, or NULL */
    LIST(resource) attach_limits;        /* of that node, by CSI driver */
    LIST(device_slice) described_slices; /* of a node, as the annotations describe them */
    atom inert;                          /* why a new size would have no effect, as in "is paused"; or NULL */
    int64_t gpu_devices; /* on each node, that are paid for though they are no resource of it */
    bool rolling_out;
    bool inferred; /* from like nodes: its source and machines are invented */
};

/* Text that changes when the group's next machine would be of another type, as far as that can be told. */
atom node_group_machine_stamp(const struct node_group *group);
