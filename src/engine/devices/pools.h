/* pools.h: slices grouped into pools, who has which device, and what that leaves of the pools' counters. */
#pragma once
#include "base/map.h"
#include "model/device_claim.h"

struct pool_counter {
    const struct device_counter *size;
    stored_nanos left;
};

struct pool {
    atom driver, name;
    struct map slices;  /* a set, of every generation */
    struct map readers; /* a set of the names of nodes whose inventories rest on it */

    /* Valid after pool_summarise, until a slice changes. All are of the newest generation. */
    bool summarised;
    int64_t generation;
    bool complete, has_binding_conditions;
    atom home; /* the one node that it is for; NULL if it is wide */
    atom flaw; /* why it is invalid, retained; or NULL */
    VEC(struct pool_counter) counters;
    struct map
        counter_numbers; /* by (id, the slice that has it beside devices, or NULL): position plus one */

    /* Valid after pools_count_draws, until a device of it is given or returned. */
    bool counted, overdrawn;
};

/* A zeroed one is empty. It retains nothing: the cluster does. */
struct pools {
    struct map by_name;      /* by (driver, name) */
    struct multimap holders; /* claims, by device. Admin access does not count. */
};

void pools_count_slice(struct pools *pools, const struct device_slice *slice, int sign);
void pools_count_claim(struct pools *pools, const struct device_claim *claim, int sign);
struct pool *pools_find(const struct pools *pools, atom driver, atom name); /* or NULL */

void pool_summarise(struct pool *pool);
void pools_count_draws(const struct pools *pools, struct pool *pool);

/* The counter on which a device of this slice draws. NULL only in an invalid pool. */
struct pool_counter *pool_counter(const struct pool *pool, const struct device_slice *slice, atom id);

enum device_use { USE_NONE, USE_SHARES, USE_WHOLE };

enum device_use pools_use_of(const struct pools *pools, const struct device_id *id);
nanos pools_consumed(const struct pools *pools, const struct device_id *id,
                     atom capacity); /* by its shares */
