/* mishaps.h: what went wrong in a simulation, workload by workload. A pod without a controller is its own
 * workload. It borrows from the simulation, and lasts until the next sweep. */
#pragma once
#include "plan/simulate/simulate.h"

struct mishap {
    const void *owner; /* the workload or the bare pod; NULL if the controller was not read */
    const struct stuck_rollout *stuck;
    const struct placing *pending; /* the first, or the first that is refused */
    const struct victim *homeless; /* the first that ran, was preempted and does not run again */
    size_t pending_count, homeless_count;
    const struct victim *moved; /* the first whose replacement found room */
    size_t moved_count;
};

struct mishaps {
    struct map by_object; /* as a fault names it */
};

static inline bool placing_is_refused(const struct placing *placing)
{
    return placing->refused || pod_refused(placing->pod);
}

struct mishaps mishaps_of(const struct cluster *cluster, const struct simulation *simulation);
const struct mishap *mishaps_get(const struct mishaps *mishaps, atom object); /* never NULL */
void mishaps_free(struct mishaps *mishaps);
