#include "base/kept_map.h"

static void release(struct map_entry entry)
{
    value_release(entry.first);
    value_release(entry.second);
    value_release(entry.value);
}

void kept_map_put(struct kept_map *kept, const void *first, const void *second, const void *value)
{
    void *old;

    if (value) {
        void **slot = map_slot(&kept->map, value_retain(first), value_retain(second));
        old = *slot;
        *slot = (void *)value_retain(value);
    } else {
        old = map_remove(&kept->map, first, second);
    }
    if (old)
        release((struct map_entry){first, second, old});
}

const void *kept_map_get(const struct kept_map *kept, const void *first, const void *second)
{
    return map_get(&kept->map, first, second);
}

void kept_map_free(struct kept_map *kept)
{
    MAP_EACH (entry, kept->map)
        release(*entry);
    map_free(&kept->map);
}

bool kept_map_add(struct kept_map *kept, const void *member)
{
    if (!member || kept_map_has(kept, member))
        return false;
    kept_map_put(kept, member, NULL, member);
    return true;
}

bool kept_map_has(const struct kept_map *kept, const void *member)
{
    return kept_map_get(kept, member, NULL) != NULL;
}
