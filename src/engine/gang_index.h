/* gang_index.h: the pods of each gang. It costs next to nothing while there are none. */
#pragma once
#include "base/map.h"
#include "model/pod.h"

/* A pod that is being deleted, and has not finished, is in none of these. */
enum standing {
    STANDING_WAITING,
    STANDING_PLACED,
    STANDING_SUCCEEDED,
    STANDING_FAILED,
    STANDING_REQUIRES_TOPOLOGY, /* those of the first two that have such an annotation */
    STANDING_PREFERS_TOPOLOGY,
};

struct gang_index {
    struct multimap members; /* by (key, standing) */
};

/* `sign` is 1 to add and -1 to remove. The cluster counts its own pods. A scheduler, whose cluster has no
 * finished pods, counts those itself, and keeps them alive meanwhile. */
void gang_index_count(struct gang_index *index, const struct pod *pod, int sign);

/* Never NULL. Each entry's value is a pod. Any change may reorder it, even one that is undone. */
const struct map *gang_index_get(const struct gang_index *index, const struct gang_key *key,
                                 enum standing standing);

/* Adds each gang that has a pod of that standing. */
void gang_index_list(const struct gang_index *index, enum standing standing, struct pointers *keys);

static inline bool gang_index_is_empty(const struct gang_index *index)
{
    return index->members.sets.count == 0;
}
