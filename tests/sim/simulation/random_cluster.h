/* random_cluster.h: a small cluster, drawn from the world's seed. */
#pragma once
#include "world.h"

#define NODE_GROUP "pool"
#define BURST_APP "burst" /* it has no budget, so the operator may scale it at will */
#define GANG_APPS                                                                                            \
    "gang-a gang-b" /* nor have these, which some clusters have: each is off, or has GANG_SIZE pods */
#define GANG_SIZE 3

void fill_at_random(struct world *world);

int64_t between(const struct world *world, int64_t least, int64_t most);
bool one_in(const struct world *world, int odds);
const struct tree *any_of(const struct world *world, const char *kind); /* NULL if there is none */
