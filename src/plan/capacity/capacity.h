/* capacity.h: what is free, which nodes are spare, and how many more of a workload's pods fit. Pending pods
 * take their room first. The cluster is left as it was. It sweeps values, and the result retains its own. */
#pragma once
#include "base/error.h"
#include "plan/capacity/groups.h"
#include "plan/capacity/more.h"
#include "plan/capacity/spare.h"

struct capacity_options {
    atom by;                         /* a label, "zone" or "pool" */
    const struct workload *workload; /* or NULL; not a DaemonSet, and it has a template */
    bool with_missing;               /* the pods that workloads still lack take their room first too */
    struct spare_options spare;
};

/* A zeroed one is empty. */
struct capacity {
    struct capacity_options options;
    size_t placed, pending; /* of the pods that went first */
    size_t missing;         /* pods that workloads lack, and that were left out */
    struct room_groups groups;
    struct spare spare;
    struct more more; /* if there is a workload */
};

/* The caller retains what `options` holds. Fails only past a limit. Free `capacity` even then. */
bool capacity_measure(struct setting *setting, struct capacity_options options, struct capacity *capacity,
                      struct error *err);
void capacity_free(struct capacity *capacity);
