/* options.h: the autoscaler's settings, and what they make of a pod. */
#pragma once
#include "engine/cluster.h"
#include "model/profile.h"
#include "plan/hold_keeping.h"

struct prices;

enum expander {
    EXPANDER_LEAST_WASTE,
    EXPANDER_MOST_PODS,
    EXPANDER_LEAST_NODES,
    EXPANDER_PRIORITY,
    EXPANDER_RANDOM,
    EXPANDER_PRICE,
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

    int64_t ok_unready;
    int64_t startup_ms; /* for a node that is in no group */
    double max_unready_percent;
    atom_list startup_taints, startup_taint_prefixes, status_taints;
    int64_t expendable_below;

    enum expander expanders[EXPANDER_COUNT];
    size_t expander_count;
    LIST(total_limit) limits;
    int64_t max_nodes, max_nodes_per_step; /* 0: no limit */
    int64_t new_pod_delay_ms;
    atom_list allowed_schedulers; /* NULL: all */
    atom_list bypassed_schedulers;
    bool from_zero, enforce_min_size;
    bool serves_requests;         /* ProvisioningRequests */
    bool keeps_buffers;           /* CapacityBuffers */
    const char *request_instance; /* if it is set, only checks of capacity that name it are served */

    bool balance;
    atom_list balancing_labels, balancing_ignored_labels;
    double memory_tolerance, allocatable_tolerance, free_tolerance;

    bool scale_down, scale_down_unready, ignore_mirror_utilization;
    bool keep_system_pods, keep_local_storage, keep_custom_controllers;
    int64_t system_pod_timeout_ms, min_replicas;

    const struct prices *prices; /* or NULL */
    enum hold_keeping hold_keeping;
    bool consolidate, surge;
    double min_saving; /* of a swap, as a share of what the nodes that it takes away cost */
    double move_cost;  /* what moving a pod counts as, as a share of what the average pod costs */
    int64_t max_swap_nodes;
};

/* Whether the autoscaler should look for a node for this pod, once it is old enough. */
bool scale_is_demand(const struct scale_options *options, const struct pod *pod);

/* Whether it stays on its node to the end: a DaemonSet's pod, or a static one. */
bool scale_is_resident(const struct pod *pod);

/* Whether it is only imagined, as a buffer's or a ProvisioningRequest's pods are. */
bool scale_is_stand_in(const struct pod *pod);

/* Whether it needs room elsewhere before its node can go. */
bool scale_must_move(const struct scale_options *options, const struct pod *pod);

/* Whether evicting it could stop other pods. One beyond its gang's minimum counts too, since another may be
 * lost before it is replaced. */
bool scale_holds_gang_together(const struct cluster *cluster, const struct pod *pod);

bool scale_uses_expander(const struct scale_options *options, enum expander expander);

/* Whether its plans are tighter than a scheduler would be by itself. */
bool scale_wants_holds(const struct scale_options *options);
