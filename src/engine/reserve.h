/* reserve.h: taking what placements need besides room, such as volumes, so that no other pod gets it.
 *
 * Plugins say what is needed (plugin.h) as new versions of the cluster's objects. So a what-if gives it back
 * like any other change, and a scheduler has only to assume those versions and write them. */
#pragma once
#include "base/error.h"
#include "engine/cluster.h"
#include "model/profile.h"

/* A pod, and a node that it fits. */
struct placement {
    const struct profile *profile;
    const struct pod *pod;
    const struct host *host;
};

/* `before` is NULL for a new object, and equals `after` for one that is the pod's already. */
struct taking {
    const void *before, *after;
};

/* A zeroed one is empty. Its values last until the next sweep. */
struct takings {
    struct taking *items;
    size_t count, capacity;
};

void takings_free(struct takings *takings);

/* Adds what one placement would take, and changes nothing. On failure it adds nothing. */
bool reserve_choose(struct cluster *cluster, const struct placement *placement, struct takings *takings,
                    struct error *err);

/* Makes all the placements or none. Each sees what those before it took. `takings` must be empty, and gets
 * what each needed and then its placed pod. */
bool reserve_take(struct cluster *cluster, const struct placement *placements, size_t count,
                  struct takings *takings, struct error *err);

/* Restores each object that is still as it was taken, and empties `takings`. */
void reserve_give_back(struct cluster *cluster, struct takings *takings);
