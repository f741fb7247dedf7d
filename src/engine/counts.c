#include "engine/counts.h"

#include "base/value.h"

/* Where the slot is, or belongs. It has no branch that could be mispredicted. */
static size_t place_of(const struct counts *counts, size_t slot)
{
    size_t first = 0, left = counts->count;

    for (; left > 1; left -= left / 2)
        first += counts->items[first + left / 2 - 1].slot < slot ? left / 2 : 0;
    return first + (left == 1 && counts->items[first].slot < slot);
}

static bool is_at(const struct counts *counts, size_t place, size_t slot)
{
    return place < counts->count && counts->items[place].slot == slot;
}

void counts_add(struct counts *counts, size_t slot, int32_t change)
{
    size_t place = place_of(counts, slot);

    if (!is_at(counts, place, slot)) {
        VEC_RESERVE(*counts, counts->count + 1);
        memmove(counts->items + place + 1, counts->items + place,
                (counts->count++ - place) * sizeof *counts->items);
        counts->items[place] = (struct counted){.slot = (uint32_t)slot};
    }

    struct counted *item = &counts->items[place];
    item->number += change;
    counts->total += change;
    ASSERT(item->number >= 0);
    if (item->number == 0)
        memmove(item, item + 1, (--counts->count - place) * sizeof *item);
    if (counts->count == 0)
        counts_free(counts);
}

void counts_free(struct counts *counts)
{
    VEC_FREE(*counts);
    counts->total = 0;
}

int32_t counts_at(const struct counts *counts, size_t slot)
{
    size_t place = place_of(counts, slot);

    return is_at(counts, place, slot) ? counts->items[place].number : 0;
}

void counts_mark(const struct counts *counts, struct bitset slots)
{
    VEC_EACH (item, *counts)
        bitset_set(slots, item->slot, true);
}

void counts_add_to_column(const struct counts *counts, int32_t weight, int32_t *column)
{
    VEC_EACH (item, *counts)
        column[item->slot] += weight * item->number;
}

void ledger_add(struct ledger *ledger, const void *first, const void *second, size_t slot, int change)
{
    struct counts *counts = map_get(&ledger->keys, first, second);

    if (!counts) {
        counts = NEW(counts);
        map_put(&ledger->keys, value_retain(first), value_retain(second), counts);
    }
    counts_add(counts, slot, change);
    if (counts->count == 0) {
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
