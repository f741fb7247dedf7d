#include "engine/devices/pools.h"

struct pool *pools_find(const struct pools *pools, atom driver, atom name)
{
    return map_get(&pools->by_name, driver, name);
}

static void forget_summary(struct pool *pool)
{
    VALUE_ASSIGN(pool->flaw, NULL);
    VEC_FREE(pool->counters);
    map_free(&pool->counter_numbers);
    pool->summarised = pool->counted = false;
}

void pools_count_slice(struct pools *pools, const struct device_slice *slice, int sign)
{
    struct pool *pool = pools_find(pools, slice->driver, slice->pool);

    if (!pool) {
        pool = NEW(pool);
        *pool = (struct pool){.driver = slice->driver, .name = slice->pool};
        map_put(&pools->by_name, slice->driver, slice->pool, pool);
    }
    ASSERT(pool->readers.count == 0);
    forget_summary(pool);
    map_add(&pool->slices, slice, NULL, sign);
    if (pool->slices.count > 0)
        return;
    map_remove(&pools->by_name, pool->driver, pool->name);
    map_free(&pool->slices);
    map_free(&pool->readers);
    free(pool);
}

void pools_count_claim(struct pools *pools, const struct device_claim *claim, int sign)
{
    EACH (result, claim->allocation ? claim->allocation->results : NULL) {
        const struct device_id *id = result->device;
        bool is_filed = map_get(multimap_get(&pools->holders, id, NULL), claim, NULL) != NULL;
        if (result->admin_access || is_filed == (sign > 0)) /* it may have several shares of one device */
            continue;
        multimap_change(&pools->holders, id, NULL, claim, sign);

        struct pool *pool = pools_find(pools, id->driver, id->pool);
        if (pool)
            pool->counted = false;
    }
}

static void note_flaw(struct pool *pool, const char *what, atom name)
{
    if (!pool->flaw)
        pool->flaw = value_retain(atom_format("%s %s", what, atom_text(name)));
}

/* Up to Kubernetes 1.34 counters sit beside their devices, and are that slice's own. */
static void add_counters(struct pool *pool, const struct device_slice *slice)
{
    const struct device_slice *scope = slice->devices ? slice : NULL;

    EACH (counter, slice->counters) {
        if (map_get(&pool->counter_numbers, counter->id, scope)) {
            note_flaw(pool, "duplicate counter", counter->id);
            continue;
        }
        VEC_PUSH(pool->counters, (struct pool_counter){.size = counter});
        map_add(&pool->counter_numbers, counter->id, scope, (intptr_t)pool->counters.count);
    }
}

struct pool_counter *pool_counter(const struct pool *pool, const struct device_slice *slice, atom id)
{
    intptr_t number = map_count_of(&pool->counter_numbers, id, slice);

    if (!number)
        number = map_count_of(&pool->counter_numbers, id, NULL);
    return number ? &pool->counters.items[number - 1] : NULL;
}

static void check_devices(struct pool *pool, const struct device_slice *slice, struct map *seen)
{
    EACH (device, slice->devices) {
        pool->has_binding_conditions |= device->binding_conditions != NULL;
        if (map_add(seen, device->id, NULL, 1) > 1)
            note_flaw(pool, "duplicate device name", device->id->name);
        EACH (draw, device->draws) {
            if (!pool_counter(pool, slice, draw->id))
                note_flaw(pool, "no counter", draw->id);
        }
    }
}

static void list_newest(const struct pool *pool, struct pointers *newest)
{
    MAP_EACH (entry, pool->slices) {
        if (((const struct device_slice *)entry->first)->generation == pool->generation)
            pointers_add(newest, entry->first);
    }
    VEC_SORT(*newest, objects_compare);
}

static atom home_of(const struct pool *pool)
{
    atom home = NULL;

    MAP_EACH (entry, pool->slices) {
        const struct device_reach *reach = ((const struct device_slice *)entry->first)->reach;
        if (!reach || !reach->node_name || (home && home != reach->node_name))
            return NULL;
        home = reach->node_name;
    }
    return home;
}

void pool_summarise(struct pool *pool)
{
    AUTO(pointers) newest = {0};
    AUTO(map) seen = {0};

    if (pool->summarised)
        return;
    pool->summarised = pool->complete = true;
    pool->has_binding_conditions = false;
    pool->generation = 0;
    pool->home = home_of(pool);
    MAP_EACH (entry, pool->slices)
        pool->generation = MAX(pool->generation, ((const struct device_slice *)entry->first)->generation);
    list_newest(pool, &newest);
    VEC_EACH (item, newest) {
        const struct device_slice *slice = *item;
        pool->complete &= slice->pool_size == (int64_t)newest.count;
        add_counters(pool, slice);
    }
    VEC_EACH (slice, newest)
        check_devices(pool, *slice, &seen);
}

void pools_count_draws(const struct pools *pools, struct pool *pool)
{
    if (pool->counted)
        return;
    pool->counted = true;
    pool->overdrawn = false;
    VEC_EACH (counter, pool->counters)
        counter->left = counter->size->amount;
    MAP_EACH (entry, pool->slices) {
        const struct device_slice *slice = entry->first;
        EACH (device, slice->generation == pool->generation ? slice->devices : NULL) {
            EACH (draw, pools_use_of(pools, device->id) != USE_NONE ? device->draws : NULL) {
                struct pool_counter *counter = pool_counter(pool, slice, draw->id);
                counter->left -= draw->amount;
                pool->overdrawn |= counter->left < 0;
            }
        }
    }
}

enum device_use pools_use_of(const struct pools *pools, const struct device_id *id)
{
    const struct map *holders = multimap_get(&pools->holders, id, NULL);

    MAP_EACH (entry, *holders) {
        EACH (result, ((const struct device_claim *)entry->value)->allocation->results) {
            if (result->device == id && !result->admin_access && !result->share_id)
                return USE_WHOLE;
        }
    }
    return holders->count > 0 ? USE_SHARES : USE_NONE;
}

nanos pools_consumed(const struct pools *pools, const struct device_id *id, atom capacity)
{
    nanos total = 0;

    MAP_EACH (entry, *multimap_get(&pools->holders, id, NULL)) {
        EACH (result, ((const struct device_claim *)entry->value)->allocation->results) {
            const struct device_capacity *share = result->device == id && !result->admin_access
                                                      ? device_capacities_find(result->consumed, capacity)
                                                      : NULL;
            total += share ? share->amount->value : 0;
        }
    }
    return total;
}
