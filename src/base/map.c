#include "base/map.h"

enum { MOST_WITHOUT_INDEX = 8 };

static uint32_t hash_of(const void *first, const void *second)
{
    return (uint32_t)(((uintptr_t)first * 0x9e3779b97f4a7c15U ^ (uintptr_t)second) * 0xd6e8feb86659fd93U >>
                      32);
}

/* The entry that an index cell names. The bits that its position leaves are those of the key's hash, so that
 * a search seldom touches another key's entry. */
static struct map_entry *entry_of(const struct map *map, uint32_t cell)
{
    return &map->items[(cell & (map->index_size - 1)) - 1];
}

/* The index cell that holds the key, or the empty one where it belongs. */
static inline uint32_t *probe(const struct map *map, const void *first, const void *second)
{
    uint32_t hash = hash_of(first, second);

    for (size_t at = hash;; at++) {
        uint32_t *cell = &map->index[at & (map->index_size - 1)];
        if (!*cell || ((*cell ^ hash) < map->index_size && entry_of(map, *cell)->first == first &&
                       entry_of(map, *cell)->second == second))
            return cell;
    }
}

static void index_entry(struct map *map, size_t position)
{
    const struct map_entry *entry = &map->items[position];

    *probe(map, entry->first, entry->second) =
        (uint32_t)((hash_of(entry->first, entry->second) & ~(map->index_size - 1)) | (position + 1));
}

static struct map_entry *find(const struct map *map, const void *first, const void *second)
{
    if (map->index) {
        uint32_t cell = *probe(map, first, second);
        return cell ? entry_of(map, cell) : NULL;
    }
    for (size_t i = 0; i < map->count; i++) {
        if (map->items[i].first == first && map->items[i].second == second)
            return &map->items[i];
    }
    return NULL;
}

void *map_get(const struct map *map, const void *first, const void *second)
{
    const struct map_entry *entry = find(map, first, second);

    return entry ? entry->value : NULL;
}

void map_prefetch(const struct map *map, const void *first, const void *second)
{
    if (map->index)
        __builtin_prefetch(&map->index[hash_of(first, second) & (map->index_size - 1)]);
}

void **map_slot(struct map *map, const void *first, const void *second)
{
    struct map_entry *entry = find(map, first, second);

    if (entry)
        return &entry->value;
    VEC_PUSH(*map, (struct map_entry){first, second, NULL});
    if (map->count > MOST_WITHOUT_INDEX && map->count * 2 > map->index_size) {
        free(map->index);
        map->index_size = MAX(map->index_size * 2, 4 * (size_t)MOST_WITHOUT_INDEX);
        map->index = xcalloc(map->index_size, sizeof *map->index);
        for (size_t i = 0; i < map->count; i++)
            index_entry(map, i);
    } else if (map->index) {
        index_entry(map, map->count - 1);
    }
    return &map->items[map->count - 1].value;
}

void map_put(struct map *map, const void *first, const void *second, const void *value)
{
    *map_slot(map, first, second) = (void *)value;
}

/* Later cells move back into the hole, so that no probe stops early and no tombstone is left. */
static void clear_cell(struct map *map, size_t hole)
{
    size_t mask = map->index_size - 1;

    for (size_t cell = (hole + 1) & mask; map->index[cell]; cell = (cell + 1) & mask) {
        const struct map_entry *entry = entry_of(map, map->index[cell]);
        if (((cell - hash_of(entry->first, entry->second)) & mask) >= ((cell - hole) & mask)) {
            map->index[hole] = map->index[cell];
            hole = cell;
        }
    }
    map->index[hole] = 0;
}

void *map_remove(struct map *map, const void *first, const void *second)
{
    struct map_entry *entry = find(map, first, second);

    if (!entry)
        return NULL;
    void *value = entry->value;
    if (map->index)
        clear_cell(map, (size_t)(probe(map, first, second) - map->index));
    *entry = map->items[--map->count];
    if (map->count == 0)
        map_free(map);
    else if (map->index && entry != &map->items[map->count])
        index_entry(map, (size_t)(entry - map->items));
    return value;
}

void map_free(struct map *map)
{
    free(map->items);
    free(map->index);
    *map = (struct map){0};
}

intptr_t map_add(struct map *map, const void *first, const void *second, intptr_t change)
{
    void **slot = map_slot(map, first, second);
    intptr_t count = (intptr_t)*slot + change;

    *slot = (void *)count;
    if (count == 0)
        map_remove(map, first, second);
    return count;
}

intptr_t map_count_of(const struct map *map, const void *first, const void *second)
{
    return (intptr_t)map_get(map, first, second);
}

void multimap_put(struct multimap *multimap, const void *first, const void *second, const void *member)
{
    void **set = map_slot(&multimap->sets, first, second);

    if (!*set)
        *set = NEW(map);
    map_put(*set, member, NULL, member);
}

void multimap_remove(struct multimap *multimap, const void *first, const void *second, const void *member)
{
    struct map *set = map_get(&multimap->sets, first, second);

    if (set && map_remove(set, member, NULL) && set->count == 0)
        free(map_remove(&multimap->sets, first, second));
}

void multimap_change(struct multimap *multimap, const void *first, const void *second, const void *member,
                     int sign)
{
    (sign > 0 ? multimap_put : multimap_remove)(multimap, first, second, member);
}

const struct map *multimap_get(const struct multimap *multimap, const void *first, const void *second)
{
    static const struct map empty;
    const struct map *set = map_get(&multimap->sets, first, second);

    return set ? set : &empty;
}

void multimap_free(struct multimap *multimap)
{
    MAP_EACH (entry, multimap->sets) {
        map_free(entry->value);
        free(entry->value);
    }
    map_free(&multimap->sets);
}
