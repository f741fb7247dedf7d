/* volume_offers.h: the volumes that are available and promised to no claim, by class and by the nodes that
 * they reach. */
#pragma once
#include "engine/reach.h"

struct offered_volume {
    int64_t bytes;
    const struct volume *volume;
};

/* The volumes of one class that have the same node affinity. */
struct volume_offer {
    struct offered_volume *items;
    size_t count, capacity;
    bool is_sorted; /* by size and name; once it is, it stays so */
};

/* A zeroed one is empty. */
struct volume_offers {
    struct map by_affinity; /* by (class, node affinity) */
    struct map by_class;    /* reaches of them, for the test matches_selector */
};

void volume_offers_count(struct volume_offers *offers, const struct volume *volume, int sign);

/* The place of the first volume with at least this size. The offer is sorted afterwards. */
size_t volume_offer_find(struct volume_offer *offer, int64_t bytes);

/* Adds offers that between them have, once each, all the volumes of `offer` that the selector can match. They
 * last until a volume changes. */
void volume_offer_narrow(struct volume_offer *offer, const struct selector *selector, struct pointers *parts);

int volumes_compare_sizes(const void *a, const void *b); /* for qsort: the smallest first, then by name */
