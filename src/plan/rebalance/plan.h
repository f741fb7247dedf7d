/* plan.h: what a rebalance is asked, and what it answers. */
#pragma once
#include "base/kept_map.h"
#include "model/profile.h"
#include "model/rebalance_policy.h"

struct rebalance_options {
    const struct rebalance_policy *policy;
    atom namespace;     /* only its pods move; NULL for all */
    bool keeps_holds;   /* the scheduler does. Otherwise a pod moves only if it would land better by itself */
    bool surge;         /* a Deployment that cannot spare a pod gets an extra one first */
    int32_t wave_size;  /* the most pods that move at once; 0 for no limit */
    int64_t work_limit; /* in nodes and pods that are looked at; 0 for the usual */

    /* Optional, for a run that is under way. */
    size_t enough_moves;            /* it stops once it has so many, with `unmended` incomplete */
    bool awaits_refusal;            /* a pending pod gets room only once its scheduler has turned it away */
    const struct pointers *evicted; /* pods, which count against the policy's limits */
    const struct kept_map *resting; /* by workload_title: why its pods are left alone */
};

struct rebalance_move {
    const struct pod *pod;         /* on the node that it leaves */
    const struct pod *replacement; /* on the node that it goes to */
    const struct pod *beneficiary; /* of GOAL_ROOM: the pending pod, or the first of its gang */
    atom detail;                   /* what is wrong with where it is */
    enum rebalance_goal goal;
    int wave;    /* from 1 */
    bool surged; /* the replacement comes first */

    /* Private: how many may go in one wave, of its workload and under its budget, which may be NULL. */
    atom workload;
    const void *budget;
    int32_t workload_pace, budget_pace;
};

/* A pending pod that fits once others have moved. */
struct arrival {
    const struct pod *pod; /* on that node */
    const struct pod *beneficiary;
    int wave; /* after which it does */
};

/* A rule that stays broken, or a pod that stays pending. A preference that is not met is neither. */
struct unmended {
    atom object;           /* "Deployment/shop/web" */
    const struct pod *pod; /* one of its pods */
    enum rebalance_goal goal;
    atom detail;
};

struct rebalance {
    VEC(struct rebalance_move) moves; /* by wave */
    VEC(struct arrival) arrivals;
    VEC(struct unmended) unmended;
    int wave_count;
    bool stopped; /* the search reached a limit. The moves are valid, and more may be possible */
};
