/* place.h: finds room for one replacement, and for the pods that it preempts. */
#pragma once
#include "plan/drain/plan.h"

/* A pod that has yet to leave. */
struct evictee {
    const struct pod *pod;
    const struct budget *budget; /* NULL if none guards it */
    atom workload;
    bool replaced;
    bool gone;

    /* Of its last try. */
    const struct pod *replacement;
    struct blocker obstacle; /* it found no room if this has a pod */
    bool pinned, surged;
    bool cannot_surge; /* there is no room beside the original */
};

/* A pending pod that takes this one's place, and its name. It is not added to the cluster, but the claims it
 * needs are. */
const struct pod *drain_replacement(struct drain *drain, const struct pod *pod);

/* Places the evictee's replacement, finds room for whom that preempts, and records the moves. Failure sets
 * the obstacle and changes nothing. */
bool drain_place(struct drain *drain, struct evictee *evictee);
