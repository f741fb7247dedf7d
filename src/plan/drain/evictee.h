/* evictee.h: what the drain planner's files share. */
#pragma once
#include "plan/drain/drain.h"

/* A pod that has yet to leave. */
struct evictee {
    const struct pod *pod;
    const struct budget *budget; /* NULL if none holds it */
    atom workload;
    bool replaced;
    bool gone;

    /* Of its last try. */
    const struct pod *replacement;
    struct blocker obstacle; /* it found no room if this has a pod */
    bool pinned, surged;
    bool cannot_surge; /* there is no room beside the original */
};

PRINTF(2) void drain_warn(struct drain *drain, const char *format, ...);

void drain_rests_on(struct drain *drain, enum kind kind); /* notes it, if it is unknown */

/* Notes the unknown kinds that moving this pod rests on. */
void drain_note_unknown(struct drain *drain, const struct pod *pod);

/* Adds a move, or redirects the one that brought its pod. */
void drain_record(struct drain *drain, struct move move);

/* A pending pod that takes this one's place, and its name. It is not added to the cluster, but the claims it
 * needs are. */
const struct pod *drain_replacement(struct drain *drain, const struct pod *pod);

/* Places the evictee's replacement, finds room for whom that preempts, and records the moves. Failure sets
 * the obstacle and changes nothing. */
bool drain_place(struct drain *drain, struct evictee *evictee);
