/* map.h: a hash table keyed by a pair of pointers, usually interned values. It retains nothing.
 *
 * Entries are dense, and their order depends only on the calls made, never on addresses, so that a seed
 * replays a run. Removing an entry moves the last one into its place. A zeroed map is empty. */
#pragma once
#include "base/vec.h"

struct map_entry {
    const void *first, *second;
    void *value;
};

struct map {
    struct map_entry *items;
    size_t count, capacity;
    uint32_t *index; /* positions in `items`, plus one, under some bits of hash; small maps have none */
    size_t index_size;
};

void *map_get(const struct map *map, const void *first, const void *second);

/* Where the key's value is kept, until the map next changes. A new key's value is NULL. */
void **map_slot(struct map *map, const void *first, const void *second);
void map_put(struct map *map, const void *first, const void *second, const void *value);
void *map_remove(struct map *map, const void *first, const void *second); /* returns the value, or NULL */
void map_free(struct map *map);
void map_prefetch(const struct map *map, const void *first, const void *second);

/* Treats values as counts, and drops the key at zero. Returns the new count. */
intptr_t map_add(struct map *map, const void *first, const void *second, intptr_t change);
intptr_t map_count_of(const struct map *map, const void *first, const void *second);

#define MAP_EACH(entry, map) VEC_EACH (entry, map)

/* A multimap files sets of members under keys. */
struct multimap {
    struct map sets;
};

void multimap_put(struct multimap *multimap, const void *first, const void *second, const void *member);
void multimap_remove(struct multimap *multimap, const void *first, const void *second, const void *member);

/* Puts if `sign` is positive, and removes otherwise. */
void multimap_change(struct multimap *multimap, const void *first, const void *second, const void *member,
                     int sign);

/* Never NULL. Each entry's `value` is a member. */
const struct map *multimap_get(const struct multimap *multimap, const void *first, const void *second);
void multimap_free(struct multimap *multimap);
