/* change.h: what an object's change means for pods that did not fit. */
#pragma once
#include "engine/cluster.h"

enum change_type {
    CHANGE_NODE_ADDED = 1 << 0,
    CHANGE_NODE_REMOVED = 1 << 1,
    CHANGE_NODE_LABELS = 1 << 2,
    CHANGE_NODE_TAINTS = 1 << 3, /* or its cordon */
    CHANGE_NODE_ROOM = 1 << 4,
    CHANGE_POD_ARRIVED = 1 << 5,
    CHANGE_POD_LEFT = 1 << 6,     /* or shrank, or lost its nomination */
    CHANGE_POD_IDENTITY = 1 << 7, /* its labels changed, or it began to terminate */
    CHANGE_STORAGE = 1 << 8,
    CHANGE_NAMESPACE = 1 << 9,
    CHANGE_SELECTOR = 1 << 10, /* of a Service or a controller, on which default spreading rests */
    CHANGE_BUDGET = 1 << 11,
    CHANGE_HOLDS = 1 << 12, /* some began, ended or were used; not a mere renewal */
    CHANGE_NODE_FEATURES = 1 << 13,
    CHANGE_DEVICE_SUPPLY = 1 << 14, /* slices or taint rules changed, or a claim gave devices back */
    CHANGE_DEVICE_CLASS = 1 << 15,
    CHANGE_DEVICE_CLAIM = 1 << 16,
    CHANGE_GANG = 1 << 17, /* what it asks for, or which pods it has and where */
};

struct change {
    struct cluster *cluster; /* as it is afterwards */
    unsigned types;
    const void *before, *after;  /* either may be NULL */
    const struct host *host;     /* the node that a pod left, if it exists */
    int32_t lowest_priority;     /* among the pods still there */
    bool victims_remain;         /* some of them have been preempted */
    atom_list hold_nodes;        /* where the holds that changed are */
    const struct gang_key *gang; /* that changed; for a Workload, without its part */
    int64_t holds_ended_up_to;   /* the top priority of those that may have given room back */
};

struct change change_between(struct cluster *cluster, const void *before, const void *after);
