/* counts.h: sparse counts by node slot, and ledgers that keep such counts under keys. Zeroed ones are empty.
 */
#pragma once
#include "base/bitset.h"
#include "base/map.h"

struct counted {
    uint32_t slot;
    int32_t number; /* never 0 */
};

/* In order of slot. They are read far more often than a slot comes or goes. */
struct counts {
    struct counted *items;
    size_t count, capacity;
    int64_t total;
};

void counts_add(struct counts *counts, size_t slot, int32_t change);
void counts_free(struct counts *counts);
int32_t counts_at(const struct counts *counts, size_t slot);
void counts_mark(const struct counts *counts, struct bitset slots); /* adds those that have any */
void counts_add_to_column(const struct counts *counts, int32_t weight, int32_t *column);

/* Its keys are pairs of values, which it retains while they have counts. */
struct ledger {
    struct map keys;
};

void ledger_add(struct ledger *ledger, const void *first, const void *second, size_t slot, int change);
const struct counts *ledger_get(const struct ledger *ledger, const void *first,
                                const void *second); /* never NULL */
