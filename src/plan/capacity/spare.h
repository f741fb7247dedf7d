/* spare.h: nodes that could be drained together and stay away. Their DaemonSet pods are ignored. Nothing is
 * preempted, left pending or lost, and a node whose drain is not known to be safe is not spare. */
#pragma once
#include "plan/drain/drain.h"
#include "plan/setting.h"

struct spare_options {
    uint64_t seed;
    bool delete_empty_dir_data;
};

VALUES_BEGIN
/* Why a node is not spare. */
struct kept_node {
    atom reason; /* a blocker's name, or ControlPlane or NotKnown */
    atom pod;    /* namespace/name, or NULL */
    atom detail;
};
VALUES_END
VALUE_TYPE(kept_node, detail);

/* It retains its values. A zeroed one is empty. */
struct spare {
    struct pointers names; /* the emptiest first */
    struct kept_map kept;  /* a `struct kept_node` for each of the other nodes, by name */
    size_t moves;          /* how many pods the drain would move */
};

/* Takes the emptiest nodes first, which need not give the largest set. Both leave the cluster as it was, and
 * sweep values. */
struct spare spare_find(struct setting *setting, struct spare_options options);

/* Plans one drain of them all, as the command would, and gives up nodes until that is safe. */
void spare_confirm(struct setting *setting, struct spare_options options, struct spare *spare);
atom_list spare_names(const struct spare *spare); /* sorted */
void spare_free(struct spare *spare);
