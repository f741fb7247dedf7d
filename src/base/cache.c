#include "base/cache.h"

#include "base/value.h"

void *cache_get(struct cache *cache, const void *key, const void *tag)
{
    struct cached *item = map_get(&cache->items, key, tag);

    if (item)
        item->used = ++cache->clock;
    return item;
}

void cache_put(struct cache *cache, const void *key, const void *tag, struct cached *item)
{
    item->used = ++cache->clock;
    map_put(&cache->items, value_retain(key), tag, item);
}

void cache_remove(struct cache *cache, const void *key, const void *tag)
{
    cache->evict(cache->context, map_remove(&cache->items, key, tag));
    value_release(key);
}

static void evict_until(struct cache *cache, uint64_t used)
{
    for (size_t i = cache->items.count; i-- > 0;) {
        struct map_entry entry = cache->items.items[i];
        if (((struct cached *)entry.value)->used <= used)
            cache_remove(cache, entry.first, entry.second);
    }
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void cache_trim(struct cache *cache)
{
    size_t count = cache->items.count;

    if (count <= cache->limit)
        return;
    uint64_t *times = xcalloc(count, sizeof *times);
    for (size_t i = 0; i < count; i++)
        times[i] = ((struct cached *)cache->items.items[i].value)->used;
    qsort(times, count, sizeof *times, compare_times);
    evict_until(cache, times[count - cache->limit / 2 - 1]);
    free(times);
}

void cache_expire(struct cache *cache)
{
    evict_until(cache, cache->last_expiry);
    cache->last_expiry = cache->clock;
}

void cache_clear(struct cache *cache)
{
    evict_until(cache, UINT64_MAX);
}
