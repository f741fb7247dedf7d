/* simulation.h: what a simulation did with each pod. It retains its values. */
#pragma once
#include "model/device_claim.h"
#include "model/workload.h"

#define ADDED_NODE_LIMIT 10000

/* A pod that needed a node. */
struct placing {
    const struct pod *pod;     /* its `node_name` is where it went, or NULL */
    atom message;              /* why it is pending */
    atom from;                 /* the lost node that it ran on, or NULL */
    LIST(device_claim) claims; /* as they were allocated where it went */
    bool refused;              /* the API server would not take it */
    bool held_back;            /* its controller has not got to it, so it is not in the cluster */
    bool
        is_stalled; /* the scheduler would place it where its disk cannot follow, or its claim has no quota */
};

struct placings {
    struct placing *items;
    size_t count, capacity;
};

struct victim {
    const struct pod *pod, *by;
    bool is_replaced; /* a controller would make another */
    bool is_unwanted; /* but then has no more use for that one */
    atom moved_to;    /* where that would go; NULL if nowhere */
};

enum stuck_cause { STUCK_NO_ROOM, STUCK_REFUSED, STUCK_NOT_READY };

/* A change to a workload's strategy. */
enum rollout_remedy {
    ROLLOUT_REMEDY_NONE,
    ROLLOUT_REMEDY_ONE_UNAVAILABLE, /* maxUnavailable: 1 */
    ROLLOUT_REMEDY_NO_SURGE,        /* maxSurge: 0 and maxUnavailable: 1 */
    ROLLOUT_REMEDY_RECREATE,
};

/* A rollout that does not finish. */
struct stuck_rollout {
    const struct workload *workload;
    const struct pod *pod; /* the first that it waits for */
    atom message;          /* why that does not run */
    enum stuck_cause cause;
    enum rollout_remedy remedy; /* with which a simulation of it finished */
};

/* A zeroed one is empty. */
struct simulation {
    size_t node_count, pod_count; /* as read */
    struct placings placed, pending;
    VEC(struct victim) preempted;
    VEC(struct stuck_rollout) stuck;
    struct placings stranded; /* an outage keeps them from running, and more room would not help */
    struct pointers lost_nodes, unreachable_nodes, added_nodes;
    struct pointers lost_pods; /* ran on a lost node, and nothing would replace them */
    struct pointers retired;   /* pods of earlier revisions that made way for new ones */
    struct pointers scaled_in; /* pods that their workloads no longer want */
};

/* What keeps it pending is not the scheduler. */
static inline bool placing_waits_for_pods(const struct placing *placing)
{
    return placing->held_back || placing->is_stalled;
}

void placing_release(const struct placing *placing);
void simulation_free(struct simulation *simulation);
