/* resource_scores.h: what the two plugins that score resources share. */
#pragma once
#include "engine/plugins/plugin.h"

/* One resource as a score sees it. A node that has none of it leaves it out. */
struct scored_resource {
    const double *allocatable, *used; /* by slot */
    double asked;
    int32_t weight;
    const struct resource_column *column;
    const uint16_t *used_share;
};

struct scored_resources {
    struct scored_resource *items;
    size_t count;
    struct bitset nodes; /* to score */
};

/* Those of the `weighted` resources that apply to this pod. With `defaults`, a container that names no cpu or
 * memory counts as a small one. */
struct scored_resources scored_resources(const struct attempt *attempt, LIST(resource) weighted,
                                         bool defaults);

/* The same, with the few nodes moved to the first slots. */
struct scored_resources scored_resources_on(const struct attempt *attempt, struct scored_resources resources,
                                            struct few_nodes nodes);

/* One resource as an estimate sees it, in shares (resource_column.h). */
struct rough_resource {
    const uint16_t *used, *smallness;
    uint16_t asked, weight;
};

struct rough_pair {
    struct rough_resource first, second;
    struct bitset nodes;
};

/* How far apart the bounds on a share lie, with a margin for the exact score's own rounding. */
enum { SHARE_DOUBT = SHARE_ERROR + 2 };

/* Fails unless there are two resources, as cpu and memory are, that all the nodes have. It also fails for a
 * pod that is much larger than the smallest node. */
bool rough_pair_of(struct scored_resources resources, struct rough_pair *pair);

static inline uint16_t rough_share(const struct rough_resource *resource, size_t slot)
{
    return share_afterwards(resource->used[slot], resource->asked, resource->smallness[slot]);
}
