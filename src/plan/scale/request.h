/* request.h: what one decision of the autoscaler is made from. */
#pragma once
#include "base/kept_map.h"
#include "base/random.h"
#include "engine/cluster.h"
#include "model/group_priorities.h"
#include "model/provisioning.h"
#include "plan/scale/options.h"
#include "plan/scale/plan.h"

/* What earlier decisions have taught. It may be all empty.
 */
struct scale_history {
    struct kept_map templates;  /* a node_template, by the group's id */
    struct kept_map slices;     /* of one of its nodes, by the group's UID and node_group_machine_stamp() */
    struct kept_map backed_off; /* why, as an atom, by the group's id */
    struct kept_map stalled;    /* the ids of groups whose missing machines are no longer expected */
    struct kept_map meant_for;  /* the id of the group that grew for a pod, by the pod's namespace and name */
    struct kept_map unneeded;   /* since when, by the name of each node that could go before */
    struct kept_map shunned;    /* since when, by the id of a group or the name of a node that has failed */
    struct kept_map
        swap; /* under way: a hold_list for its pods, by the name of each node that has yet to go */
    struct kept_map swapped_in;     /* since when, by the name of each node that a swap has lately bought */
    LIST(consignment) consignments; /* retained */
};

static inline void scale_history_free(struct scale_history *history)
{
    struct kept_map *maps[] = {&history->templates, &history->slices,    &history->backed_off,
                               &history->stalled,   &history->meant_for, &history->unneeded,
                               &history->shunned,   &history->swap,      &history->swapped_in};

    for (size_t i = 0; i < COUNT_OF(maps); i++)
        kept_map_free(maps[i]);
    VALUE_ASSIGN(history->consignments, NULL);
}

/* What consolidation is to do, if the options ask for it. */
enum swapping {
    SWAP_NOTHING,
    SWAP_NEXT,      /* look for one swap. What it would buy is no group's `increase`. */
    SWAP_CARRY_ON,  /* with the history's, whose new nodes are ready */
    SWAP_WHOLE_WAY, /* every swap, after the nodes that pending pods need */
};

struct scale_request {
    struct cluster *cluster;
    const struct node_groups *groups;
    const struct scale_options *options;
    const struct scale_history *history;
    const struct provisioning *provisioning; /* if the options serve requests or keep buffers */
    LIST(group_priority) priorities;
    uint64_t unknown_kinds; /* KIND_BITs */
    bool holds_kept;        /* by the scheduler */
    enum swapping swapping;
    size_t swap_cursor; /* of SWAP_NEXT: each value looks at another part of a large fleet */
    int64_t now_s;
    struct random *random;

    /* Optional: is shown the cluster with its new nodes, and the pending pods on them. */
    void (*preview)(void *context, const struct cluster *cluster);
    void *context;
};
