#include "engine/taint_index.h"

#include <string.h>

void taint_index_free(struct taint_index *index)
{
    ASSERT(index->bearers.keys.count == 0 && index->by_key.sets.count == 0);
    VEC_FREE(index->totals);
}

void taint_index_count(struct taint_index *index, const struct taint *taint, size_t slot, int sign)
{
    while (index->totals.count <= slot)
        VEC_PUSH(index->totals, 0);
    index->totals.items[slot] += sign;
    ledger_add(&index->bearers, taint, NULL, slot, sign);
    multimap_change(&index->by_key, taint->key, NULL, taint,
                    map_get(&index->bearers.keys, taint, NULL) ? 1 : -1);
}

/* Both maps have taints as keys. */
static void add_tolerated(const struct map *taints, LIST(toleration) tolerations, struct pointers *tolerated)
{
    MAP_EACH (entry, *taints) {
        if (tolerates(tolerations, entry->first))
            pointers_add(tolerated, entry->first);
    }
}

static void find_tolerated(const struct taint_index *index, LIST(toleration) tolerations,
                           struct pointers *tolerated)
{
    AUTO(map) keys = {0};

    EACH (toleration, tolerations)
        map_add(&keys, toleration->key, NULL, 1);
    if (map_get(&keys, NULL, NULL)) { /* one is for any key */
        add_tolerated(&index->bearers.keys, tolerations, tolerated);
        return;
    }
    MAP_EACH (key, keys)
        add_tolerated(multimap_get(&index->by_key, key->first, NULL), tolerations, tolerated);
}

bool taint_index_untolerated(const struct taint_index *index, LIST(toleration) tolerations, int32_t *column,
                             size_t capacity)
{
    AUTO(pointers) tolerated = {0};

    if (index->bearers.keys.count > 0)
        find_tolerated(index, tolerations, &tolerated);
    if (tolerated.count == index->bearers.keys.count)
        return false;
    memcpy(column, index->totals.items, index->totals.count * sizeof *column);
    memset(column + index->totals.count, 0, (capacity - index->totals.count) * sizeof *column);
    VEC_EACH (taint, tolerated) {
        const struct counts *bearers = ledger_get(&index->bearers, *taint, NULL);
        counts_add_to_column(bearers, -1, column);
    }
    return true;
}
