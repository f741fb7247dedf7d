/* gang_holds.h: holds room, as it comes free, for the one gang that has the best claim among those that have
 * waited too long. The holds are in the status of one of its pods, so plans and the next leader see them. */
#pragma once
#include "base/kept_map.h"
#include "control/scheduler/pending.h"
#include "engine/gang/gang.h"

/* Its owner fills in the first three fields. */
struct gang_holds {
    struct runtime *runtime;
    struct random *random;
    int64_t after_ms;

    struct kept_map hopeless; /* gangs that could never fit, as of lately */
    int64_t forget_ms;        /* when to look at those again */
    int64_t settled_ms;       /* by when the mirror should show the last write */
};

/* For a gang that does not fit. Returns when it should be tried again, to begin or renew its holds. */
int64_t gang_holds_consider(struct gang_holds *holds, const struct profile *profile,
                            const struct gang_plan *plan);

void gang_holds_release(struct gang_holds *holds, const struct gang_key *key); /* if it has any */
void gang_holds_free(struct gang_holds *holds);
