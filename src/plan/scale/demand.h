/* demand.h: the pending pods, and placing one of them. */
#pragma once
#include "plan/scale/supply.h"

/* Pending pods that differ only in name, so that one's failure speaks for the others. */
struct likeness {
    const void *key;
    size_t rank;
    uint64_t failed_at;     /* the planner's `changes` when one last failed */
    struct bitset hopeless; /* the supplies whose nodes can never take one */
    LIST(group_refusal) refusals;
};

struct demand {
    const struct pod *pod;
    const struct profile *profile;
    struct likeness *likeness;
    const struct lot *lot; /* or NULL */
    double size;
    bool stands_in;   /* for a pod that does not exist yet */
    bool extra;       /* it only makes up its lot's minResources */
    bool was_placed;  /* by the first packing */
    bool passed_over; /* by that, although some group's node could take it */
    atom node_name;   /* where it is placed, or NULL */
};

const void *likeness_key(const struct cluster *cluster, const struct pod *pod); /* a value */

/* For taking back where they were placed, and their order. */
struct demands demands_copy(const struct demands *demands);
void demands_restore(struct demands *demands, const struct demands *copy);
void demands_free(struct demands *demands);

/* To the planner's or a lot's. The pod is put in the cluster, with its claims. */
struct demand *demand_add(struct scale_planner *planner, struct demands *demands, const struct pod *pod);

/* Takes out of `among` the nodes that this decision closes to it. */
void demand_narrow(const struct scale_planner *planner, const struct demand *demand, struct bitset among);
bool demand_commit(struct scale_planner *planner, struct demand *demand,
                   const struct host *host); /* false for NULL */

/* A NULL `chosen` takes them all. */
void demands_place_on_ready_nodes(struct scale_planner *planner, bool (*chosen)(const struct pod *pod));
void demands_sort_for_packing(struct scale_planner *planner);
void demands_place_as_meant(
    struct scale_planner *planner); /* on the upcoming nodes that were bought for them */

/* Each tries one place and, if the pod fits, puts it there. */
bool demand_place_on(struct scale_planner *planner, struct demand *demand, const struct host *host);
bool demand_place_anywhere(struct scale_planner *planner, struct demand *demand);
bool demand_place_on_new_node(struct scale_planner *planner, struct demand *demand, struct supply *supply);
