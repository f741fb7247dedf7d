/* cache.h: a bounded table of things that can be computed again, keyed by a value and a tag. It retains its
 * keys. Nothing is evicted between trims, so an item can be used until then. */
#pragma once
#include "base/map.h"

/* The first field of whatever a cache holds. */
struct cached {
    uint64_t used; /* on the cache's own clock */
};

struct cache {
    struct map items;
    size_t limit;
    uint64_t clock, last_expiry;
    void (*evict)(void *context, struct cached *item);
    void *context;
};

void *cache_get(struct cache *cache, const void *key, const void *tag); /* or NULL */
void cache_put(struct cache *cache, const void *key, const void *tag, struct cached *item);
void cache_remove(struct cache *cache, const void *key, const void *tag); /* evicts one that it holds */

void cache_trim(struct cache *cache);   /* past the limit, evicts the least recently used half */
void cache_expire(struct cache *cache); /* evicts what has not been used since the last expiry */
void cache_clear(struct cache *cache);
