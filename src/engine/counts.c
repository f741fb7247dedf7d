#include "engine/counts.h"

#include "base/value.h"

void counts_add(struct counts *counts, size_t slot, intptr_t change)
{
    intptr_t count = map_add(&counts->slots, (const void *)slot, NULL, change);

    ASSERT(count >= 0);
    counts->total += change;
}

void counts_free(struct counts *counts)
{
    map_free(&counts->slots);
    counts->total = 0;
}

void ledger_add(struct ledger *ledger, const void *first, const void *second, size_t slot, int change)
{
    struct counts *counts = map_get(&ledger->keys, first, second);

    if (!counts) {
        counts = NEW(counts);
        map_put(&ledger->keys, value_retain(first), value_retain(second), counts);
    }
    counts_add(counts, slot, change);
    if (counts->slots.count == 0) {
        free(map_remove(&ledger->keys, first, second));
        value_release(first);
        value_release(second);
    }
}

const struct counts *ledger_get(const struct ledger *ledger, const void *first, const void *second)
{
    static const struct counts empty;
    const struct counts *counts = map_get(&ledger->keys, first, second);

    return counts ? counts : &empty;
}
