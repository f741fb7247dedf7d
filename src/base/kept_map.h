/* kept_map.h: a map that retains its keys and values, which must all be values (value.h). Read it as any
 * other, through `map`. A zeroed one is empty. */
#pragma once
#include "base/map.h"
#include "base/value.h"

struct kept_map {
    struct map map;
};

/* A NULL `value` removes the key. */
void kept_map_put(struct kept_map *kept, const void *first, const void *second, const void *value);
const void *kept_map_get(const struct kept_map *kept, const void *first, const void *second);
void kept_map_free(struct kept_map *kept);

/* As a set. Adding returns whether the member is new. */
bool kept_map_add(struct kept_map *kept, const void *member);
bool kept_map_has(const struct kept_map *kept, const void *member);
