/* request.h: what one decision of the autoscaler is made from. */
#pragma once
#include "base/random.h"
#include "engine/cluster.h"
#include "model/group_priorities.h"
#include "plan/scale/options.h"

/* What earlier decisions have taught. Whoever fills a map retains its keys and values. It may be all empty.
 */
struct scale_history {
    struct map templates;  /* a node_template, by the group's id */
    struct map backed_off; /* why, as an atom, by the group's id */
    struct map stalled;    /* the ids of groups whose missing machines are no longer expected */
    struct map meant_for;  /* the id of the group that grew for a pod, by the pod's namespace and name */
    struct map unneeded;   /* the names of nodes that could go before */
};

struct scale_request {
    struct cluster *cluster;
    const struct node_groups *groups;
    const struct scale_options *options;
    const struct scale_history *history;
    LIST(group_priority) priorities;
    uint64_t unknown_kinds; /* KIND_BITs */
    int64_t now_s;
    struct random *random;

    /* Optional: is shown the cluster with its new nodes, and the pending pods on them. */
    void (*preview)(void *context, const struct cluster *cluster);
    void *context;
};
