#include "engine/devices/catalog.h"

void catalog_init(struct catalog *catalog, const struct map *objects, const struct nodes *nodes)
{
    *catalog = (struct catalog){.objects = objects, .nodes = nodes, .clock = 1};
    selectors_init(&catalog->selectors);
}

void catalog_free(struct catalog *catalog)
{
    ASSERT(catalog->inventories.count == 0 && catalog->wide_slices.count == 0);
    ASSERT(catalog->pools.by_name.count == 0 && catalog->pools.holders.sets.count == 0);
    map_free(&catalog->inventories);
    map_free(&catalog->wide_slices);
    map_free(&catalog->pools.by_name);
    multimap_free(&catalog->pools.holders);
    multimap_free(&catalog->local_slices);
    selectors_free(&catalog->selectors);
    VEC_FREE(catalog->changed_at);
    VEC_EACH (likeness, catalog->likenesses)
        value_release(likeness->value);
    VEC_FREE(catalog->likenesses);
}

static void touch(struct catalog *catalog, atom node_name)
{
    const struct host *host = nodes_find(catalog->nodes, node_name);

    if (host && host->slot < catalog->changed_at.count)
        catalog->changed_at.items[host->slot] = ++catalog->clock;
}

static void forget(struct catalog *catalog, atom node_name)
{
    struct device_inventory *inventory = map_remove(&catalog->inventories, node_name, NULL);

    if (!inventory)
        return;
    touch(catalog, node_name);
    VEC_EACH (pool, inventory->pools)
        map_remove(&((struct pool *)*pool)->readers, node_name, NULL);
    VEC_EACH (offer, inventory->offers)
        value_release(offer->taints);
    VEC_FREE(inventory->offers);
    pointers_free(&inventory->pools);
    free(inventory);
}

/* Forgetting a node takes it out of `names`. */
static void forget_all(struct catalog *catalog, const struct map *names)
{
    while (names->count > 0)
        forget(catalog, names->items[names->count - 1].first);
}

static void forget_reached(struct catalog *catalog, const struct device_slice *slice)
{
    for (size_t i = catalog->inventories.count; i-- > 0;) {
        atom name = catalog->inventories.items[i].first;
        if (device_slice_reaches(slice, map_get(&catalog->objects[KIND_NODE], NULL, name)))
            forget(catalog, name);
    }
}

static void count_slice(struct catalog *catalog, const struct device_slice *slice, int sign)
{
    const struct pool *pool = pools_find(&catalog->pools, slice->driver, slice->pool);
    atom node_name = slice->reach ? slice->reach->node_name : NULL;

    if (pool)
        forget_all(catalog, &pool->readers);
    pools_count_slice(&catalog->pools, slice, sign);
    if (node_name) {
        multimap_change(&catalog->local_slices, node_name, NULL, slice, sign);
        forget(catalog, node_name);
    } else if (map_add(&catalog->wide_slices, slice, NULL, sign) > 0) {
        forget_reached(catalog, slice);
    }
}

static void note_allocation(struct catalog *catalog, const struct device_allocation *allocation)
{
    EACH (result, allocation ? allocation->results : NULL) {
        const struct pool *pool = pools_find(&catalog->pools, result->device->driver, result->device->pool);
        if (!pool || pool->readers.count == 0)
            continue;
        if (pool->home)
            touch(catalog, pool->home);
        else
            catalog->wide_changed_at = ++catalog->clock;
    }
}

static void replace_claim(struct catalog *catalog, const struct device_claim *before,
                          const struct device_claim *after)
{
    const struct device_allocation *had = before ? before->allocation : NULL,
                                   *has = after ? after->allocation : NULL;

    if (before)
        pools_count_claim(&catalog->pools, before, -1);
    if (after)
        pools_count_claim(&catalog->pools, after, 1);
    if (had != has) {
        note_allocation(catalog, had);
        note_allocation(catalog, has);
    }
}

void catalog_replace(struct catalog *catalog, const void *before, const void *after)
{
    const struct meta *meta = meta_of(after ? after : before);

    switch (meta->kind) {
    case KIND_NODE:
        if (!before || !after || meta_of(before)->labels != meta->labels)
            forget(catalog, meta->name);
        break;
    case KIND_DEVICE_SLICE:
        if (before)
            count_slice(catalog, before, -1);
        if (after)
            count_slice(catalog, after, 1);
        break;
    case KIND_DEVICE_CLAIM:
        replace_claim(catalog, before, after);
        break;
    case KIND_DEVICE_CLASS:
    case KIND_DEVICE_TAINT_RULE:
        forget_all(catalog, &catalog->inventories);
        break;
    default:
        break;
    }
}

void catalog_follow(struct catalog *catalog, const struct features *features)
{
    if (memcmp(&catalog->features, features, sizeof *features) == 0)
        return;
    catalog->features = *features;
    forget_all(catalog, &catalog->inventories);
}

static bool is_any_or(atom wanted, atom name)
{
    return !wanted || wanted == name;
}

static bool rule_applies(struct catalog *catalog, const struct device_taint_rule *rule,
                         const struct device *device)
{
    const struct device_class *class = map_get(&catalog->objects[KIND_DEVICE_CLASS], NULL, rule->class_name);
    int64_t work = 0;

    if (!rule->devices || !is_any_or(rule->devices->driver, device->id->driver) ||
        !is_any_or(rule->devices->pool, device->id->pool) ||
        !is_any_or(rule->devices->name, device->id->name))
        return false;
    if (rule->class_name &&
        (!class ||
         selectors_apply(&catalog->selectors, class->selectors, device->traits, &work).verdict != CEL_TRUE))
        return false;
    return selectors_apply(&catalog->selectors, rule->selectors, device->traits, &work).verdict == CEL_TRUE;
}

static LIST(device_taint) taints_of(struct catalog *catalog, const struct device *device)
{
    LIST(device_taint) taints = device->taints;

    if (!catalog_honours(catalog, FEATURE_DRA_DEVICE_TAINTS))
        return NULL;
    if (!catalog_honours(catalog, FEATURE_DRA_TAINT_RULES))
        return taints;
    MAP_EACH (entry, catalog->objects[KIND_DEVICE_TAINT_RULE]) {
        const struct device_taint_rule *rule = entry->value;
        if (rule_applies(catalog, rule, device))
            taints = list_with(taints, rule->taint);
    }
    return taints;
}

static bool is_passed_over(const struct catalog *catalog, const struct device_slice *slice,
                           const struct device *device)
{
    return ((device->draws || !slice->reach) &&
            !catalog_honours(catalog, FEATURE_DRA_PARTITIONABLE_DEVICES)) ||
           (device->binding_conditions && !catalog_honours(catalog, FEATURE_DRA_BINDING_CONDITIONS));
}

/* A slice that reaches the node, of its pool's newest generation. */
struct source {
    const struct device_slice *slice;
    struct pool *pool;
};

struct sources {
    struct source *items;
    size_t count, capacity;
};

/* Devices that have to be prepared come last. */
static int compare_sources(const void *a, const void *b)
{
    const struct source *first = a, *second = b;
    int order = COMPARE(first->pool->has_binding_conditions, second->pool->has_binding_conditions);

    order = order ? order : atom_compare(first->pool->driver, second->pool->driver);
    order = order ? order : atom_compare(first->pool->name, second->pool->name);
    return order ? order : objects_compare(&first->slice, &second->slice);
}

static void add_source(struct catalog *catalog, struct device_inventory *inventory, const struct host *host,
                       const struct device_slice *slice, struct sources *sources)
{
    struct pool *pool = pools_find(&catalog->pools, slice->driver, slice->pool);

    pool_summarise(pool);
    if (map_add(&pool->readers, host->name, NULL, 1) == 1)
        pointers_add(&inventory->pools, pool);
    if (slice->generation == pool->generation)
        VEC_PUSH(*sources, (struct source){slice, pool});
}

/* Up to Kubernetes 1.34 an incomplete pool still serves, and one that other nodes share counts as such. */
static void add_pool(struct catalog *catalog, struct device_inventory *inventory, const struct node *node,
                     const struct source *sources, size_t count)
{
    struct pool *pool = sources->pool;
    bool is_lenient = features_release(&catalog->features) < 35;
    bool complete = is_lenient ? sources->slice->pool_size == (int64_t)count : pool->complete;

    if (!complete && !inventory->incomplete)
        inventory->incomplete = pool;
    if (!complete && !is_lenient)
        return;
    if (pool->flaw) {
        inventory->invalid = inventory->invalid ? inventory->invalid : pool;
        return;
    }
    for (const struct source *source = sources; source < sources + count; source++) {
        EACH (device, source->slice->devices) {
            if ((source->slice->reach || device_reach_has(device->reach, node)) &&
                !is_passed_over(catalog, source->slice, device))
                VEC_PUSH(inventory->offers, (struct offer){device, source->slice, pool,
                                                           value_retain(taints_of(catalog, device))});
        }
    }
}

const struct device_inventory *catalog_inventory(struct catalog *catalog, const struct host *host)
{
    struct device_inventory *inventory = map_get(&catalog->inventories, host->name, NULL);
    struct sources sources = {0};

    if (inventory)
        return inventory;
    inventory = NEW(device_inventory);
    map_put(&catalog->inventories, host->name, NULL, inventory);
    while (catalog->changed_at.count <= host->slot)
        VEC_PUSH(catalog->changed_at, 0);
    MAP_EACH (entry, *multimap_get(&catalog->local_slices, host->name, NULL))
        add_source(catalog, inventory, host, entry->value, &sources);
    MAP_EACH (entry, catalog->wide_slices) {
        if (device_slice_reaches(entry->first, host->node))
            add_source(catalog, inventory, host, entry->first, &sources);
    }
    VEC_SORT(sources, compare_sources);
    for (size_t start = 0, end = 0; start < sources.count; start = end) {
        while (end < sources.count && sources.items[end].pool == sources.items[start].pool)
            end++;
        add_pool(catalog, inventory, host->node, &sources.items[start], end - start);
    }
    VEC_FREE(sources);
    return inventory;
}

static struct kept_likeness take_likeness(struct catalog *catalog, const struct host *host)
{
    const struct device_inventory *inventory = catalog_inventory(catalog, host);
    struct kept_likeness likeness = {.taken_at = catalog->clock};
    AUTO(pointers) parts = {0};

    if (inventory->incomplete || inventory->invalid)
        return likeness;
    pointers_add(&parts, ATOM("devices")); /* so that nodes without any are alike too */
    VEC_EACH (offer, inventory->offers) {
        enum device_use use = pools_use_of(&catalog->pools, offer->device->id);
        likeness.rests_on_wide_pool |= !offer->pool->home;
        if (offer->device->draws || use == USE_SHARES ||
            (use != USE_NONE && offer->device->traits->shareable))
            return likeness;
        pointers_add(&parts, offer->device->traits);
        pointers_add(&parts, offer->taints);
        pointers_add(&parts, use == USE_WHOLE ? ATOM("taken") : NULL);
        pointers_add(&parts, offer->pool->home ? NULL : ATOM("wide"));
    }
    likeness.value = value_retain(list_from(parts.items, parts.count));
    return likeness;
}

const void *catalog_likeness(struct catalog *catalog, size_t slot)
{
    while (catalog->likenesses.count <= slot)
        VEC_PUSH(catalog->likenesses, (struct kept_likeness){0});

    struct kept_likeness *known = &catalog->likenesses.items[slot];
    if (!catalog_is_unchanged(catalog, slot, known->taken_at, known->rests_on_wide_pool)) {
        value_release(known->value);
        *known = take_likeness(catalog, catalog->nodes->hosts[slot]);
    }
    return known->value;
}
