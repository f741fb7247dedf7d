/* place.h: finds room for one replacement, and for the pods that it preempts. */
#pragma once
#include "plan/drain/plan.h"

/* A pod that has yet to leave. */
struct evictee {
    const struct pod *pod;
    const struct budget *budget; /* NULL if none guards it */
    atom workload;
    atom why_lost;            /* as in a move */
    struct blocker condition; /* it has a pod if its budget is taken to be lifted */
    LIST(mount) exempt_disks; /* as in disks.h */
    bool replaced, returns;
    bool shares_disk, names_claim;
    bool gone;

    /* Of its last try. */
    const struct pod *replacement;
    struct blocker obstacle; /* it found no room if this has a pod */
    bool pinned, surged;
    bool cannot_surge; /* there is no room beside the original */
};

struct evictees {
    struct evictee *items;
    size_t count, capacity;
};

/* A pending pod that takes this one's place, and its name. It is not added to the cluster, but the claims it
 * needs are. */
const struct pod *drain_replacement(struct drain *drain, const struct pod *pod);

/* Sets the evictee's `replacement` to that. Its devices are freed, unless it would still have them when the
 * replacement is placed: see devices_give_back. */
void drain_replace(struct drain *drain, struct evictee *evictee);

/* Places the evictee's replacement, finds room for whom that preempts, and records the moves. Failure sets
 * the obstacle and changes nothing. */
bool drain_place(struct drain *drain, struct evictee *evictee);

/* The same for evictees that share disks or devices, and have all left the cluster: all are placed, or
 * none. */
bool drain_place_together(struct drain *drain, const struct pointers *evictees);

/* For the evictees of one gang, which have all left the cluster. Returns false, and changes nothing, if a
 * scheduler may take their replacements one at a time. Otherwise all are placed, or none is and each has an
 * obstacle. With `stranding`, it is enough that the rest could wait; the caller records those, and any that
 * are no longer `replaced`. */
bool drain_place_gang(struct drain *drain, const struct pointers *evictees, bool stranding);

/* Whether the options let it go although nothing would replace it. It is then no longer `replaced`. */
bool drain_give_up(struct drain *drain, struct evictee *evictee, atom why);
struct blocker not_replaced(const struct pod *pod, atom why);

/* Whether it would pass with a node's return, so that its pod could be left pending. */
static inline bool obstacle_may_pass(const struct blocker *obstacle)
{
    return obstacle->reason == BLOCKER_NO_ROOM && obstacle->remedy != REMEDY_MOVE_TOGETHER;
}

static inline bool evictee_could_wait(const struct evictee *evictee)
{
    return evictee->obstacle.pod && obstacle_may_pass(&evictee->obstacle);
}
