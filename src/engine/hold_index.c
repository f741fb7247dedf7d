#include "engine/hold_index.h"

enum { COLUMNS_KEPT = 64 };

struct held_column {
    struct cached cached;
    atom resource;
    int32_t priority;
    size_t capacity;
    double amounts[];
};

bool hold_is_for(const struct hold *hold, const struct pod *pod)
{
    const struct meta *meta = pod->meta;

    return (meta->controller ? meta->controller->name : meta->name) == hold->controller_name &&
           (meta->controller ? meta->controller->kind : HOLD_FOR_BARE_POD) == hold->controller_kind &&
           meta->namespace == hold->namespace && (!hold->pod_name || hold->pod_name == meta->name) &&
           !hold->sealed;
}

int64_t hold_amount(const struct hold *hold, atom resource)
{
    return resource == RESOURCE_PODS ? 1 : resources_get(hold->requests, resource);
}

static bool uses(const struct pod *placed, const struct hold *hold)
{
    return hold_is_for(hold, placed) && !placed->meta->deletion_s;
}

int32_t hold_count_matching(const struct hold *hold, const struct host *host)
{
    int32_t count = 0;

    for (size_t i = 0; host && i < host->pods.count; i++)
        count += uses(host->pods.items[i], hold);
    return count;
}

static void free_column(void *context, struct cached *item)
{
    (void)context;
    free(item);
}

void hold_index_init(struct hold_index *index, const struct nodes *nodes)
{
    *index = (struct hold_index){.nodes = nodes, .columns = {.limit = COLUMNS_KEPT, .evict = free_column}};
}

void hold_index_free(struct hold_index *index)
{
    ASSERT(hold_index_is_empty(index) && index->by_place.count == 0 && index->by_controller.sets.count == 0);
    cache_clear(&index->columns);
}

const struct pointers *hold_index_on(const struct hold_index *index, atom node_name)
{
    static const struct pointers none;
    const struct pointers *room = map_get(&index->by_node, node_name, NULL);

    return room ? room : &none;
}

const struct map *hold_index_of_controller(const struct hold_index *index, const struct pod *pod)
{
    const struct owner *controller = pod->meta->controller;

    return multimap_get(&index->by_controller, pod->meta->namespace,
                        controller ? controller->name : pod->meta->name);
}

const struct held *hold_index_at(const struct hold_index *index, atom source, size_t position)
{
    return map_get(&index->by_place, source, (const void *)position);
}

int64_t hold_index_amount(const struct hold_index *index, atom node_name, atom resource, int64_t priority)
{
    const struct pointers *room = hold_index_on(index, node_name);
    nanos total = 0; /* wide, so that no absurd hold overflows it */

    VEC_EACH (item, *room) {
        const struct held *held = *item;
        if (held->hold->priority >= priority)
            total += (nanos)held->left * hold_amount(held->hold, resource);
    }
    return (int64_t)MIN(total, AMOUNT_LIMIT);
}

static void fill_cell(const struct hold_index *index, struct held_column *column, const struct host *host)
{
    if (host && host->slot < column->capacity)
        column->amounts[host->slot] =
            (double)hold_index_amount(index, host->name, column->resource, column->priority);
}

static void fill_row(const struct hold_index *index, atom node_name)
{
    MAP_EACH (entry, index->columns.items)
        fill_cell(index, entry->value, nodes_find(index->nodes, node_name));
}

const double *hold_index_column(struct hold_index *index, atom resource, int32_t priority)
{
    const void *tag = (const void *)(intptr_t)priority;
    struct held_column *column = cache_get(&index->columns, resource, tag);

    if (column && column->capacity == index->nodes->capacity)
        return column->amounts;
    if (column)
        cache_clear(&index->columns);
    column = xcalloc(1, sizeof *column + index->nodes->capacity * sizeof *column->amounts);
    column->resource = resource;
    column->priority = priority;
    column->capacity = index->nodes->capacity;
    MAP_EACH (entry, index->by_node)
        fill_cell(index, column, nodes_find(index->nodes, entry->first));
    cache_put(&index->columns, resource, tag, &column->cached);
    return column->amounts;
}

int held_compare_places(const struct held *a, const struct held *b)
{
    return a->source != b->source ? atom_compare(a->source, b->source) : COMPARE(a->position, b->position);
}

static int compare_pools(const struct hold *a, const struct hold *b)
{
    const atom first[] = {a->namespace, a->controller_kind, a->controller_name, a->pod_name},
               second[] = {b->namespace, b->controller_kind, b->controller_name, b->pod_name};

    for (size_t i = 0; i < COUNT_OF(first); i++) {
        if (first[i] != second[i])
            return atom_compare(first[i], second[i]);
    }
    return COMPARE(a->sealed, b->sealed);
}

/* In a pool, the hold that found the fewest pods present is likely the oldest, so it is used up first. */
static int compare_turns(const void *a, const void *b)
{
    const struct held *first = *(const struct held *const *)a, *second = *(const struct held *const *)b;
    int order = compare_pools(first->hold, second->hold);

    order = order ? order : COMPARE(first->hold->present, second->hold->present);
    return order ? order : held_compare_places(first, second);
}

/* Deals the pods that have arrived out to each pool's holds. */
static void settle(const struct hold_index *index, atom node_name)
{
    const struct pointers *room = hold_index_on(index, node_name);
    const struct hold *pool = NULL;
    int32_t arrived = 0;

    VEC_EACH (item, *room) {
        struct held *held = (struct held *)*item;
        if (!pool || compare_pools(pool, held->hold) != 0) {
            pool = held->hold;
            arrived = MAX(held->matching - pool->present, 0);
        }
        int32_t used = MIN(arrived, held->hold->count);
        held->left = held->hold->count - used;
        arrived -= used;
    }
    fill_row(index, node_name);
}

void hold_index_count_pod(struct hold_index *index, const struct pod *placed, int sign)
{
    bool changed = false;

    if (hold_index_is_empty(index))
        return;
    const struct pointers *room = hold_index_on(index, placed->node_name);
    VEC_EACH (item, *room) {
        struct held *held = (struct held *)*item;
        if (uses(placed, held->hold)) {
            held->matching += sign;
            changed = true;
        }
    }
    if (changed)
        settle(index, placed->node_name);
}

static void add(struct hold_index *index, atom source, const struct hold_list *list, size_t position)
{
    const struct hold *hold = list->holds[position];
    struct held *held = NEW(held);
    void **room = map_slot(&index->by_node, hold->node_name, NULL);

    *held = (struct held){.hold = hold,
                          .source = value_retain(source),
                          .owner = list->owner,
                          .position = position,
                          .matching = hold_count_matching(hold, nodes_find(index->nodes, hold->node_name))};
    if (!*room)
        *room = NEW(pointers);
    pointers_add(*room, held);
    map_put(&index->by_place, held->source, (const void *)position, held);
    multimap_put(&index->by_controller, hold->namespace, hold->controller_name, held);
}

static void drop(struct hold_index *index, atom source, size_t position)
{
    struct held *held = map_remove(&index->by_place, source, (const void *)position);
    struct pointers *room = map_get(&index->by_node, held->hold->node_name, NULL);
    size_t at = 0;

    while (room->items[at] != held)
        at++;
    VEC_SWAP_OUT(*room, at);
    if (room->count == 0) {
        map_remove(&index->by_node, held->hold->node_name, NULL);
        pointers_free(room);
        free(room);
    }
    multimap_remove(&index->by_controller, held->hold->namespace, held->hold->controller_name, held);
    value_release(held->source);
    free(held);
}

static void replace_list(struct hold_index *index, atom source, LIST(hold) dropped,
                         const struct hold_list *list)
{
    LIST(hold) added = list ? list->holds : NULL;
    AUTO(map) touched = {0};

    for (size_t i = 0; i < list_count(dropped); i++) {
        drop(index, source, i);
        map_add(&touched, dropped[i]->node_name, NULL, 1);
    }
    for (size_t i = 0; list && i < list_count(added); i++) {
        add(index, source, list, i);
        map_add(&touched, added[i]->node_name, NULL, 1);
    }
    MAP_EACH (entry, touched) {
        struct pointers *room = map_get(&index->by_node, entry->first, NULL);
        if (room)
            VEC_SORT(*room, compare_turns);
        settle(index, entry->first);
    }
}

void hold_index_replace_node(struct hold_index *index, const struct node *before, const struct node *after)
{
    LIST(hold) listed = node_listed_holds(after);

    if (listed != node_listed_holds(before) || (listed && before->holds->owner != after->holds->owner))
        replace_list(index, (after ? after : before)->meta->name, node_listed_holds(before),
                     listed && after ? after->holds : NULL);
    if (!before) /* its slot may have been another node's */
        fill_row(index, after->meta->name);
}

void hold_index_replace_pod(struct hold_index *index, const struct pod *before, const struct pod *after)
{
    LIST(hold) listed = pod_listed_holds(after);

    if (listed != pod_listed_holds(before))
        replace_list(index, object_name(after ? after : before), pod_listed_holds(before),
                     listed && after ? after->holds : NULL);
}
