/* owner_index.h: objects by the name of their controller. A kind is filed only once someone has asked about
 * it, so it costs the scheduler nothing. A zeroed one is empty. */
#pragma once
#include "base/map.h"
#include "model/object.h"

struct owner_index {
    struct multimap names[KIND_COUNT]; /* by (namespace, controller's name) */
    uint64_t kinds;                    /* KIND_BITs of those that are filed */
};

/* Only cluster.c calls it. One of the two may be NULL. */
void owner_index_replace(struct owner_index *index, const void *before, const void *after);

/* Adds those of a kind whose controller, of whatever kind, has the owner's name. `objects` are the cluster's.
 */
void owner_index_find(struct owner_index *index, const struct map *objects, enum kind kind,
                      const struct meta *owner, struct pointers *found);
