/* rebalance_policy.h: what a rebalance is to mend, and which pods it may move for that. It is berth's
 * default, or comes from a DeschedulerPolicy. */
#pragma once
#include "model/labels.h"
#include "model/quantity.h"

#define ANNOTATION_EVICT ATOM("descheduler.alpha.kubernetes.io/evict")
#define ANNOTATION_PREFER_NO_EVICTION ATOM("descheduler.alpha.kubernetes.io/prefer-no-eviction")

#define NO_MOVE_LIMIT INT32_MAX
#define BAND_WHOLE 100000 /* all of a resource, in a band */

/* The weightiest first. A move for one goal never sets back an earlier one. */
enum rebalance_goal {
    GOAL_TAINTS,
    GOAL_NODE_AFFINITY,
    GOAL_POD_ANTI_AFFINITY,
    GOAL_POD_AFFINITY,
    GOAL_SPREAD,
    GOAL_ROOM,
    GOAL_SOFT_TAINTS, /* from here on they are only preferences */
    GOAL_PREFERRED_NODES,
    GOAL_SOFT_SPREAD,
    GOAL_NO_DUPLICATES,
    GOAL_RELIEF, /* of the nodes that are fuller than others */
    GOAL_COUNT,
};

VALUES_BEGIN
/* A zeroed one spares the pods that have local storage or a critical priority. */
struct protections {
    const struct selector *pods, *namespaces; /* only these may move; NULL for all */
    const struct selector *destinations;      /* likewise, of nodes */
    atom_list storage_classes;                /* narrow `spares_claims` to these */
    atom threshold_class;
    int64_t min_age_s;
    int32_t threshold; /* of priority, if `has_threshold` */
    int32_t min_replicas;
    bool has_threshold;
    bool moves_local_storage, moves_critical;
    bool spares_claims, spares_device_claims, spares_unbudgeted;
    bool spares_reluctant; /* those with ANNOTATION_PREFER_NO_EVICTION */
    char padding[1];
};

/* How much of its resources a node should have requested. */
struct use_band {
    LIST(resource) low;  /* a node that is above none of these may take pods */
    LIST(resource) high; /* from one that is above any of these */
    int32_t spare_nodes; /* nothing moves unless more may take pods */
    int32_t most_per_node;
    bool around_mean; /* both are distances from the mean */
    char padding[7];
};

/* One goal, and the pods that it is pursued for. */
struct mandate {
    const struct protections *protections;
    const struct selector *pods; /* NULL for all */
    atom_list namespaces, excluded_namespaces;
    atom_list taints, excluded_taints; /* KEY or KEY=VALUE */
    atom_list excluded_owner_kinds;
    const struct use_band *band; /* of GOAL_RELIEF */
    enum rebalance_goal goal;
    char padding[4];
};

struct rebalance_policy {
    LIST(mandate) mandates;
    const struct protections *protections;                  /* for a goal that is added later */
    const struct selector *nodes;                           /* that pods may leave and go to; NULL for all */
    atom_list warnings;                                     /* of what it asks for and berth does not do */
    int64_t grace_s;                                        /* negative for each pod's own */
    int32_t most_per_node, most_per_namespace, most_in_all; /* moves in one run */
    char padding[4];
};
VALUES_END
VALUE_TYPE(protections, threshold_class);
VALUE_TYPE(use_band, high);
VALUE_TYPE(mandate, band);
VALUE_TYPE(rebalance_policy, warnings);

const struct rebalance_policy *rebalance_policy_empty(void);
const struct rebalance_policy *rebalance_policy_with(const struct rebalance_policy *policy,
                                                     enum rebalance_goal goal);

const char *goal_reason(enum rebalance_goal goal); /* "TopologySpread". Several goals share one. */

static inline bool goal_is_preference(enum rebalance_goal goal)
{
    return goal > GOAL_ROOM;
}
