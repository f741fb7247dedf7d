/* counts.h: sparse counts by node slot, and ledgers that keep such counts under keys. Zeroed ones are empty.
 */
#pragma once
#include "base/map.h"

struct counts {
    struct map slots;
    int64_t total;
};

void counts_add(struct counts *counts, size_t slot, intptr_t change);
void counts_free(struct counts *counts);

/* For the entries of MAP_EACH (entry, counts->slots). */
static inline size_t counted_slot(const struct map_entry *entry)
{
    return (size_t)entry->first;
}

static inline int32_t counted_number(const struct map_entry *entry)
{
    return (int32_t)(intptr_t)entry->value;
}

/* Its keys are pairs of values, which it retains while they have counts. */
struct ledger {
    struct map keys;
};

void ledger_add(struct ledger *ledger, const void *first, const void *second, size_t slot, int change);
const struct counts *ledger_get(const struct ledger *ledger, const void *first,
                                const void *second); /* never NULL */
