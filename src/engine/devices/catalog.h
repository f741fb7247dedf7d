/* catalog.h: the devices that each node can reach, in the order in which they are tried, and when what a node
 * has on offer last changed. */
#pragma once
#include "engine/devices/pools.h"
#include "engine/devices/selectors.h"
#include "engine/nodes.h"
#include "model/features.h"

struct offer {
    const struct device *device;
    const struct device_slice *slice;
    struct pool *pool;
    LIST(device_taint) taints; /* its own and those of rules; retained */
};

struct device_inventory {
    VEC(struct offer) offers;
    struct pointers pools;                   /* every one that it rests on */
    const struct pool *incomplete, *invalid; /* the first of each, or NULL */
};

struct kept_likeness {
    const void *value; /* retained */
    uint64_t taken_at; /* on the catalog's clock; 0 for never */
    bool rests_on_wide_pool;
};

struct catalog {
    const struct map *objects; /* the cluster's, by kind */
    const struct nodes *nodes;
    struct features features; /* for which everything here was worked out */
    struct pools pools;
    struct selectors selectors;
    struct multimap local_slices; /* by node name */
    struct map wide_slices;       /* a set of the others */
    struct map inventories;       /* by node name, for the nodes that have been asked about */

    uint64_t clock;           /* it ticks with each change */
    VEC(uint64_t) changed_at; /* by slot, for nodes that have had an inventory */
    uint64_t wide_changed_at; /* when a device of a wide pool was last given or returned */

    VEC(struct kept_likeness) likenesses; /* by slot */
};

void catalog_init(struct catalog *catalog, const struct map *objects, const struct nodes *nodes);
void catalog_free(struct catalog *catalog); /* the cluster must be empty */
void catalog_replace(struct catalog *catalog, const void *before, const void *after);
void catalog_follow(struct catalog *catalog, const struct features *features);

/* It lasts until the cluster changes. */
const struct device_inventory *catalog_inventory(struct catalog *catalog, const struct host *host);

/* A value that is the same for nodes on which every search takes the same steps to the same end. NULL if that
 * depends on more than each device's traits, its taints and whether it is taken. */
const void *catalog_likeness(struct catalog *catalog, size_t slot);

/* Whether what was worked out about a node at that time still holds. */
static inline bool catalog_is_unchanged(const struct catalog *catalog, size_t slot, uint64_t since,
                                        bool rests_on_wide_pool)
{
    return since && since >= catalog->changed_at.items[slot] &&
           (!rests_on_wide_pool || since >= catalog->wide_changed_at);
}

static inline bool catalog_honours(const struct catalog *catalog, enum feature feature)
{
    return !feature_is_switched_off(&catalog->features, feature);
}
