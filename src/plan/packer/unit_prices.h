/* unit_prices.h: what each resource is worth to a fleet that could be cut at will. */
#pragma once
#include "plan/packer/problem.h"

struct priced_room {
    struct amounts room;
    double price; /* above 0 */
};

/* The prices at which `total` is worth most while no room is worth more than it costs. That worth is the
 * least that any packing of `total` costs. A resource that no room has is worth nothing. */
struct amounts unit_prices_for(const struct amounts *total, const struct priced_room *rooms, size_t count,
                               size_t dimensions);
