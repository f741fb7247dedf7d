/* simulate.h: places every pending pod, and the pods that workloads still lack, as if each step took no time.
 * The cluster is left as it would then be, so call it inside a what-if to keep the present. It sweeps values,
 * and a simulation retains those that it holds. */
#pragma once
#include "plan/setting.h"
#include "plan/workloads/workloads.h"

#define ADDED_NODE_LIMIT 10000

struct simulate_options {
    LIST(node) without;          /* nodes that are lost first; the caller retains the list */
    const struct node *add_like; /* add as many of these as pending pods can use; the caller retains it */
    const struct workload *only; /* place only this workload's pods */
};

/* A pod that needed a node. */
struct placing {
    const struct pod *pod; /* its `node_name` is where it went, or NULL */
    atom message;          /* why it is pending */
    atom from;             /* the lost node that it ran on, or NULL */
};

struct placings {
    struct placing *items;
    size_t count, capacity;
};

struct victim {
    const struct pod *pod, *by;
    bool is_replaced; /* a controller would make another */
    atom moved_to;    /* where that would go; NULL if nowhere */
};

/* A zeroed one is empty. */
struct simulation {
    size_t node_count, pod_count; /* as read */
    struct placings placed, pending;
    VEC(struct victim) preempted;
    struct pointers lost_nodes, added_nodes;
    struct pointers lost_pods; /* ran on a lost node, and nothing would replace them */
    struct pointers retired;   /* pods of earlier revisions that made way for new ones */
};

/* Fails only past a limit. Free `simulation` even then. */
bool simulate(struct setting *setting, struct simulate_options options, struct simulation *simulation,
              struct error *err);
void simulation_free(struct simulation *simulation);

/* What the pods ask of one resource, on one node or on all. */
struct utilisation {
    atom resource;
    int64_t requested, allocatable;
};

struct utilisations {
    struct utilisation *items;
    size_t count, capacity;
};

/* cpu, memory and pods, then whatever else is requested, by name. Its names last until the next sweep. */
struct utilisations cluster_utilisation(const struct cluster *cluster);
void utilisations_free(struct utilisations *utilisations);
