/* reach.h: which nodes each of many items can be used on, such as local volumes. Most reach a node or two, so
 * they are listed node by node, and a pass over them all costs no more than a pass over the nodes. */
#pragma once
#include "engine/node_views.h"

struct pin {
    size_t slot;
    const void *item;
};

/* Each map has items as keys, and their inputs to the test as values. */
struct reach {
    VEC(struct pin) pins; /* of the narrow items */
    struct map narrow, wide;
    struct map fresh; /* not yet one or the other */
    uint64_t changes_seen;
};

/* `reaches` holds one for each key that has items. The key and `input`, which may be NULL, must outlast the
 * item. */
void reaches_add(struct map *reaches, const void *key, const void *item, const void *input);
void reaches_remove(struct map *reaches, const void *key, const void *item);

/* Never NULL. Its `pins` and `wide` are right until the nodes or its items change. The test is always the
 * same. */
const struct reach *reaches_get(const struct map *reaches, const void *key, struct node_views *views,
                                const struct node_test *test);
