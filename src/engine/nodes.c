#include "engine/nodes.h"

enum { COLUMNS_KEPT = 64 };

static void free_column(void *context, struct cached *item)
{
    (void)context;
    resource_column_free((struct resource_column *)item);
}

static void grow_set(struct bitset *set, size_t word_count)
{
    set->words = xrealloc(set->words, word_count, sizeof *set->words);
    while (set->word_count < word_count)
        set->words[set->word_count++] = 0;
}

/* One word at a time, since every decision scans the whole capacity. */
static void grow(struct nodes *nodes)
{
    size_t old_capacity = nodes->capacity;

    nodes->capacity += 64;
    nodes->hosts = xrealloc(nodes->hosts, nodes->capacity, sizeof *nodes->hosts);
    for (size_t slot = nodes->capacity; slot-- > old_capacity;) {
        nodes->hosts[slot] = NULL;
        VEC_PUSH(nodes->free_slots, slot);
    }
    grow_set(&nodes->present, nodes->capacity / 64);
    grow_set(&nodes->nominated, nodes->capacity / 64);
    grow_set(&nodes->unreadable, nodes->capacity / 64);
    cache_clear(&nodes->columns);
}

void nodes_init(struct nodes *nodes)
{
    *nodes = (struct nodes){.columns = {.limit = COLUMNS_KEPT, .evict = free_column}};
    grow(nodes);
}

void nodes_free(struct nodes *nodes)
{
    ASSERT(nodes->by_name.count == 0 && nodes->images.keys.count == 0 && nodes->resources.keys.count == 0);
    taint_index_free(&nodes->hard_taints);
    taint_index_free(&nodes->soft_taints);
    cache_clear(&nodes->columns);
    VEC_FREE(nodes->free_slots);
    free(nodes->hosts);
    free(nodes->present.words);
    free(nodes->nominated.words);
    free(nodes->unreadable.words);
}

struct host *nodes_find(const struct nodes *nodes, atom name)
{
    return map_get(&nodes->by_name, name, NULL);
}

void nodes_prefetch(const struct nodes *nodes, const struct host *host)
{
    map_prefetch(&nodes->by_name, host->name, NULL);
    value_prefetch(host->name, 0);
    __builtin_prefetch(host->pods.count ? &host->pods.items[host->pods.count - 1] : NULL);
    VEC_EACH (usage, host->usage)
        __builtin_prefetch(usage);
}

struct host *nodes_open_host(struct nodes *nodes, atom name)
{
    struct host *host = nodes_find(nodes, name);

    if (host)
        return host;
    if (nodes->free_slots.count == 0)
        grow(nodes);
    host = NEW(host);
    host->name = value_retain(name);
    host->slot = nodes->free_slots.items[--nodes->free_slots.count];
    nodes->hosts[host->slot] = host;
    map_put(&nodes->by_name, name, NULL, host);
    return host;
}

void nodes_close_host(struct nodes *nodes, struct host *host)
{
    if (host->node || host->pods.count > 0 || host->nominees.count > 0)
        return;
    ASSERT(host->usage.count == 0 && !host->attached);
    map_remove(&nodes->by_name, host->name, NULL);
    nodes->hosts[host->slot] = NULL;
    VEC_PUSH(nodes->free_slots, host->slot);
    value_release(host->name);
    pointers_free(&host->pods);
    pointers_free(&host->nominees);
    VEC_FREE(host->usage);
    free(host);
}

static struct usage *find_usage(const struct host *host, atom resource)
{
    VEC_EACH (usage, host->usage) {
        if (usage->resource == resource)
            return usage;
    }
    return NULL;
}

int64_t host_allocatable(const struct host *host, atom resource)
{
    return host->node ? resources_get(host->node->allocatable, resource) : 0;
}

int64_t host_requested(const struct host *host, atom resource)
{
    if (resource == RESOURCE_PODS)
        return (int64_t)host->pods.count;
    const struct usage *usage = find_usage(host, resource);
    return usage ? (int64_t)MIN(usage->requested, AMOUNT_LIMIT) : 0;
}

static void fill_usage(struct resource_column *column, const struct host *host)
{
    const struct usage *usage = find_usage(host, column->resource);

    resource_column_set_used(column, host->slot, host_requested(host, column->resource),
                             usage ? (int64_t)MIN(usage->scored, AMOUNT_LIMIT) : 0);
}

static void refill_usage(const struct nodes *nodes, atom resource, const struct host *host)
{
    struct resource_column *column = map_get(&nodes->columns.items, resource, NULL);

    if (column)
        fill_usage(column, host);
}

static void fill_cell(struct resource_column *column, const struct host *host)
{
    resource_column_set_allocatable(column, host->slot, host_allocatable(host, column->resource));
    fill_usage(column, host);
}

const struct resource_column *nodes_column(struct nodes *nodes, atom resource)
{
    struct resource_column *column = cache_get(&nodes->columns, resource, NULL);

    if (column)
        return column;
    column = resource_column_new(resource, nodes->capacity);
    if (resource == RESOURCE_PODS) {
        MAP_EACH (entry, nodes->by_name)
            fill_cell(column, entry->value);
    } else {
        VEC_EACH (entry, *ledger_get(&nodes->resources, resource, NULL))
            fill_cell(column, nodes->hosts[entry->slot]);
    }
    cache_put(&nodes->columns, resource, NULL, &column->cached);
    return column;
}

static void count_stand_in(struct nodes *nodes, struct host *host, int sign)
{
    host->stand_ins += (size_t)sign;
    bitset_set(nodes->unreadable, host->slot, host->stand_ins > 0);
}

void nodes_count_node(struct nodes *nodes, struct host *host, const struct node *node, int sign)
{
    ASSERT(host->node == (sign > 0 ? NULL : node));
    host->node = sign > 0 ? node : NULL;
    nodes->count += (size_t)sign;
    bitset_set(nodes->present, host->slot, sign > 0);
    nodes->changed[nodes->changes++ % NODE_CHANGES_KEPT] = host->slot;
    if (node->unreadable)
        count_stand_in(nodes, host, sign);
    EACH (resource, node->allocatable)
        ledger_add(&nodes->resources, resource->name, NULL, host->slot, sign);
    EACH (image, node->images)
        ledger_add(&nodes->images, image->name, NULL, host->slot, sign);
    EACH (taint, node->taints)
        taint_index_count(taint->effect == EFFECT_PREFER_NO_SCHEDULE ? &nodes->soft_taints
                                                                     : &nodes->hard_taints,
                          taint, host->slot, sign);
    MAP_EACH (entry, nodes->columns.items)
        fill_cell(entry->value, host);
}

static void count_member(struct pointers *pods, const struct pod *pod, int sign)
{
    if (sign > 0) {
        pointers_add(pods, pod);
        return;
    }
    size_t index = pods->count;
    do {
        ASSERT(index > 0);
    } while (pods->items[--index] != pod);
    VEC_SWAP_OUT(*pods, index);
}

void nodes_count_pod(struct nodes *nodes, struct host *host, const struct pod *pod, int sign)
{
    count_member(&host->pods, pod, sign);
    host->pods_changed = ++nodes->pod_changes;
    if (pod->unreadable)
        count_stand_in(nodes, host, sign);
    if (!host->usage.items) { /* most nodes never need more than cpu and memory */
        host->usage.capacity = list_count(pod->shape->requests);
        host->usage.items = xcalloc(host->usage.capacity, sizeof *host->usage.items);
    }
    EACH (request, pod->shape->requests) {
        struct usage *usage = find_usage(host, request->resource);
        if (!usage) {
            VEC_PUSH(host->usage, (struct usage){.resource = request->resource});
            usage = &host->usage.items[host->usage.count - 1];
            ledger_add(&nodes->resources, request->resource, NULL, host->slot, 1);
        }
        usage->requested += sign * request->amount;
        usage->scored += sign * request->scored_placed;
        if ((usage->pods += (size_t)sign) == 0) {
            VEC_SWAP_OUT(host->usage, usage - host->usage.items);
            ledger_add(&nodes->resources, request->resource, NULL, host->slot, -1);
        }
        refill_usage(nodes, request->resource, host);
    }
    refill_usage(nodes, RESOURCE_PODS, host);
}

void nodes_count_nominee(struct nodes *nodes, struct host *host, const struct pod *pod, int sign)
{
    count_member(&host->nominees, pod, sign);
    bitset_set(nodes->nominated, host->slot, host->nominees.count > 0);
}
