/* scale.h: one decision of the autoscaler: which groups grow, which nodes can go together, and why the rest
 * stays as it is. The cluster is left as it was. A plan retains nothing, so it lasts until the next sweep. */
#pragma once
#include "engine/placement.h"
#include "model/group_priorities.h"

#define TAINT_TO_BE_DELETED ATOM("ToBeDeletedByClusterAutoscaler")
#define TAINT_DELETION_CANDIDATE ATOM("DeletionCandidateOfClusterAutoscaler")

enum expander {
    EXPANDER_LEAST_WASTE,
    EXPANDER_MOST_PODS,
    EXPANDER_LEAST_NODES,
    EXPANDER_PRIORITY,
    EXPANDER_RANDOM,
    EXPANDER_COUNT,
};

/* Bounds on the cluster's total capacity of one resource. */
struct total_limit {
    atom resource; /* or a type of GPU, as in the label cluster-api/accelerator */
    int64_t least, most;
};
VALUE_TYPE(total_limit, resource);

/* cluster-autoscaler's flags, as docs/autoscale.md describes them. */
struct scale_options {
    const struct config *config;
    bool ignore_timers; /* and pods' ages */

    int64_t ok_unready, startup_ms;
    double max_unready_percent;
    atom_list startup_taints, status_taints;
    int64_t expendable_below;

    enum expander expanders[EXPANDER_COUNT];
    size_t expander_count;
    LIST(total_limit) limits;
    int64_t max_nodes, max_nodes_per_step; /* 0: no limit */
    int64_t new_pod_delay_ms;
    atom_list bypassed_schedulers;
    bool from_zero, enforce_min_size;

    bool balance;
    atom_list balancing_labels, balancing_ignored_labels;
    double memory_tolerance, allocatable_tolerance, free_tolerance;

    bool scale_down, scale_down_unready, ignore_mirror_utilization;
    bool keep_system_pods, keep_local_storage, keep_custom_controllers;
    int64_t system_pod_timeout_ms, min_replicas;
};

/* What earlier decisions have taught. Whoever fills a map retains its keys and values. It may be all empty.
 */
struct scale_history {
    struct map templates;  /* a node_template, by the group's id */
    struct map backed_off; /* why, as an atom, by the group's id */
    struct map stalled;    /* the ids of groups whose missing machines are no longer expected */
    struct map meant_for;  /* the id of the group that grew for a pod, by the pod's namespace and name */
    struct map unneeded;   /* the names of nodes that could go before */
};

/* What a group's next node would be like. */
struct node_template {
    const struct node *node;
    LIST(pod) residents; /* static pods, and daemons whose DaemonSet is not known */
    LIST(resource) attach_limits;
    const struct template_reference *made_from;
    atom group_uid;
};
VALUE_TYPE(node_template, group_uid);

struct node_counts {
    int32_t ready, booting, unready, leaving;        /* registered */
    int32_t unregistered, long_unregistered, failed; /* machines */
};

static inline int32_t registered_nodes(const struct node_counts *counts)
{
    return counts->ready + counts->booting + counts->unready + counts->leaving;
}

struct group_plan {
    const struct node_group *group;
    struct node_counts counts;
    int32_t upcoming; /* nodes that are paid for and not ready yet */
    int32_t missing;  /* of the target, those that have no machine */
    int32_t increase;
    bool healthy;
    const struct node_template *template; /* NULL if nothing is known of its nodes */
    bool sampled;                         /* the template is that of a member in good health */
    struct pointers stuck;                /* machines that failed, or that never registered in time */
};

/* A pending pod that no node can take as things are. */
struct scale_need {
    const struct pod *pod;
    const struct group_plan *group; /* whose new or upcoming node takes it; NULL if it is unhelped */
    bool upcoming;
    atom message; /* if it is unhelped */
};

/* Why a node stays. The names are those of cluster_autoscaler_unremovable_nodes_count. */
enum keep_reason {
    KEEP_NONE,
    KEEP_DISABLED,
    KEEP_UNREADY,
    KEEP_UTILIZED,
    KEEP_GROUP_MINIMUM,
    KEEP_GROUP_BUSY,
    KEEP_TOTAL_MINIMUM,
    KEEP_BLOCKED,
    KEEP_NO_ROOM,
    KEEP_COUNT,
};

extern const char *const keep_reason_names[KEEP_COUNT];

/* A verdict on one registered member of a group. */
struct scale_verdict {
    const struct group_plan *group;
    const struct node *node;
    const struct machine *machine;
    double utilization;
    size_t pod_count; /* of those that would be evicted */
    bool ready, was_unneeded;
    bool leaving; /* its removal has begun; it is kept only if it could no longer be emptied */
    enum keep_reason kept;
    atom detail;
};

struct scale_plan {
    VEC(struct group_plan) groups;
    struct node_counts counts; /* of the whole cluster */
    atom halted;               /* why nothing is scaled, or NULL */
    bool at_max_nodes;         /* that limit left a pod unhelped */
    atom ceiling_resource;     /* whose total limit did, or NULL */
    atom floor_resource;       /* whose total limit kept a node, or NULL */
    size_t pending_count;
    int64_t retry_in_ms;                /* until a pod that is too young is old enough; 0 if there is none */
    VEC(struct scale_need) needs;       /* sorted by pod */
    VEC(struct scale_verdict) verdicts; /* those that can go come in the order that they should */
    struct pointers new_nodes;          /* as they were imagined */
    struct pointers warnings;           /* atoms */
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

struct scale_plan scale_plan_make(const struct scale_request *request);
void scale_plan_free(struct scale_plan *plan);

/* Whether the autoscaler should look for a node for this pod, once it is old enough. */
bool scale_is_demand(const struct scale_options *options, const struct pod *pod);

/* Whether it stays on its node to the end: a DaemonSet's pod, or a static one. */
bool scale_is_resident(const struct pod *pod);

/* Whether it needs room elsewhere before its node can go. */
bool scale_must_move(const struct scale_options *options, const struct pod *pod);

bool scale_uses_expander(const struct scale_options *options, enum expander expander);
