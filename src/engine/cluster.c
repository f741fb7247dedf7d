#include "engine/cluster.h"

#include "base/work.h"
#include "engine/ordinal_index.h"

struct cluster *cluster_new(void)
{
    struct cluster *cluster = NEW(cluster);

    nodes_init(&cluster->nodes);
    node_views_init(&cluster->views, &cluster->nodes);
    pod_index_init(&cluster->pods, &cluster->objects[KIND_NAMESPACE]);
    hold_index_init(&cluster->holds, &cluster->nodes);
    cluster->storage = (struct storage_index){.objects = cluster->objects, .nodes = &cluster->nodes};
    cluster->devices = device_index_new(cluster->objects, &cluster->nodes, &cluster->features);
    return cluster;
}

void cluster_free(struct cluster *cluster)
{
    if (!cluster)
        return;
    ASSERT(cluster->open_whatifs == 0);
    cache_clear(&cluster->pods.tallies);
    cache_clear(&cluster->nodes.columns);
    for (struct map *objects = cluster->objects; objects < cluster->objects + KIND_COUNT; objects++) {
        while (objects->count > 0)
            cluster_remove(cluster, objects->items[objects->count - 1].value);
    }
    ASSERT(cluster->ports.keys.count == 0 && cluster->priorities.count == 0);
    ASSERT(cluster->services.filings.count == 0 && cluster->budgets.filings.count == 0);
    ASSERT(storage_index_is_empty(&cluster->storage) && gang_index_is_empty(&cluster->gangs));
    cache_clear(&cluster->lineups);
    cache_clear(&cluster->lesser);
    cache_clear(&cluster->views.sets);
    cache_clear(&cluster->views.topologies);
    admission_index_free(&cluster->admission);
    device_index_free(cluster->devices);
    hold_index_free(&cluster->holds);
    pod_index_free(&cluster->pods);
    nodes_free(&cluster->nodes);
    arena_free(&cluster->scratch);
    VEC_FREE(cluster->undo_log);
    free(cluster);
}

/* The name of the node that an object is, takes room on, or waits for. */
static atom host_name(const void *object)
{
    if (object && meta_of(object)->kind == KIND_NODE)
        return meta_of(object)->name;
    return object && meta_of(object)->kind == KIND_POD ? pod_takes_room_on(object) : NULL;
}

static void index_placed_pod(struct cluster *cluster, struct host *host, const struct pod *pod, int sign)
{
    nodes_count_pod(&cluster->nodes, host, pod, sign);
    pod_index_count(&cluster->pods, pod, host->slot, sign);
    storage_index_count_pod(&cluster->storage, host, pod, sign);
    hold_index_count_pod(&cluster->holds, pod, sign);
    EACH (port, pod->shape->ports)
        ledger_add(&cluster->ports, port_on_all_addresses(port), NULL, host->slot, sign);
    map_add(&cluster->priorities, (const void *)(intptr_t)pod->shape->priority, NULL, sign);
}

static void index_selector(struct query_index *index, const void *object, const struct selector *selector,
                           int sign)
{
    if (selector && sign > 0)
        query_index_add(index, object,
                        query_in_namespace(meta_of(object)->namespace, selector, POD_TERMINATING));
    else if (selector)
        query_index_remove(index, object);
}

static void index_object(struct cluster *cluster, const void *object, struct host *host, int sign)
{
    switch (meta_of(object)->kind) {
    case KIND_POD:
        gang_index_count(&cluster->gangs, object, sign);
        ordinal_index_count(&cluster->ordinals, object, sign);
        if (host && ((const struct pod *)object)->node_name)
            index_placed_pod(cluster, host, object, sign);
        else if (host)
            nodes_count_nominee(&cluster->nodes, host, object, sign);
        break;
    case KIND_NODE:
        nodes_count_node(&cluster->nodes, host, object, sign);
        if (sign < 0)
            storage_index_forget(host);
        break;
    case KIND_SERVICE:
        index_selector(&cluster->services, object, ((const struct service *)object)->selector, sign);
        break;
    case KIND_BUDGET:
        index_selector(&cluster->budgets, object, ((const struct budget *)object)->selector, sign);
        break;
    default:
        storage_index_count(&cluster->storage, object, sign);
        break;
    }
}

/* Tallies rest on namespace labels, but only for the namespaces that have placed pods. */
static bool outdates_tallies(const struct cluster *cluster, const struct meta *meta, const void *before,
                             const void *after)
{
    return meta->kind == KIND_NAMESPACE &&
           multimap_get(&cluster->pods.by_label, meta->name, NULL)->count > 0 &&
           (!before || !after || meta_of(before)->labels != meta_of(after)->labels);
}

/* `before` is what the cluster holds. One of the two may be NULL. */
static void replace(struct cluster *cluster, const void *before, const void *after)
{
    work_tick();

    const struct meta *meta = meta_of(after ? after : before);
    struct host *left = host_name(before) ? nodes_find(&cluster->nodes, host_name(before)) : NULL;
    struct host *joined = host_name(after) ? nodes_open_host(&cluster->nodes, host_name(after)) : NULL;

    if (outdates_tallies(cluster, meta, before, after)) {
        pod_index_relabel(&cluster->pods, meta->name, after);
        cache_clear(&cluster->lesser);
    }
    if (before)
        index_object(cluster, before, left, -1);
    if (after) {
        map_put(&cluster->objects[meta->kind], meta->namespace, meta->name, value_retain(after));
        index_object(cluster, after, joined, 1);
    } else {
        map_remove(&cluster->objects[meta->kind], meta->namespace, meta->name);
    }
    admission_index_replace(&cluster->admission, cluster->objects, before, after);
    if (KIND_BIT(meta->kind) & (DEVICE_KINDS | KIND_BIT(KIND_NODE)))
        device_index_replace(cluster->devices, before, after);
    if (meta->kind == KIND_NODE)
        hold_index_replace_node(&cluster->holds, before, after);
    if (meta->kind == KIND_POD)
        hold_index_replace_pod(&cluster->holds, before, after);
    owner_index_replace(&cluster->owned, before, after);
    if (meta->kind == KIND_BUDGET)
        budget_accounts_replace(&cluster->accounts, before, after);
    if (left)
        nodes_close_host(&cluster->nodes, left);
    value_release(before);
}

static void change(struct cluster *cluster, const struct meta *meta, const void *after)
{
    const void *before = cluster_get(cluster, meta->kind, meta->namespace, meta->name);

    if (before == after)
        return;
    if (cluster->open_whatifs > 0)
        VEC_PUSH(cluster->undo_log, (struct undo){value_retain(before), after});
    replace(cluster, before, after);
}

void cluster_put(struct cluster *cluster, const void *object)
{
    change(cluster, meta_of(object), object);
}

void cluster_remove(struct cluster *cluster, const void *object)
{
    change(cluster, meta_of(object), NULL);
}

const void *cluster_get(const struct cluster *cluster, enum kind kind, atom namespace, atom name)
{
    work_step();
    return map_get(&cluster->objects[kind], namespace, name);
}

const void *cluster_current(const struct cluster *cluster, const void *object)
{
    const struct meta *meta = meta_of(object);

    return cluster_get(cluster, meta->kind, meta->namespace, meta->name);
}

void cluster_prefetch(const struct cluster *cluster, const void *items, size_t item_size, size_t count)
{
    objects_prefetch(items, item_size, count);
    if (count > 1) {
        const struct meta *next = meta_of(*(const void *const *)((const char *)items + item_size));
        map_prefetch(&cluster->objects[next->kind], next->namespace, next->name);
    }
}

void cluster_list(const struct cluster *cluster, enum kind kind, struct pointers *objects)
{
    MAP_EACH (entry, cluster->objects[kind])
        pointers_add(objects, entry->value);
    VEC_SORT(*objects, objects_compare);
}

const struct host *cluster_host(const struct cluster *cluster, atom node_name)
{
    const struct host *host = nodes_find(&cluster->nodes, node_name);

    work_step();
    return host && host->node ? host : NULL;
}

void cluster_find_selecting(const struct query_index *index, const struct pod *pod, struct pointers *found)
{
    work_step();
    query_index_find(
        index, &(struct identity){.namespace = pod->meta->namespace, .labels = pod->meta->labels}, found);
}

bool cluster_mount_is_exclusive(const struct cluster *cluster, const struct pod *pod,
                                const struct mount *mount)
{
    const struct claim *claim =
        mount->ephemeral_claim ? NULL
                               : cluster_get(cluster, KIND_CLAIM, pod->meta->namespace, mount->claim_name);
    const struct volume *volume = claim ? cluster_get(cluster, KIND_VOLUME, NULL, claim->volume_name) : NULL;

    if (!volume || !volume->disk || volume->access_modes & (ACCESS_READ_ONLY_MANY | ACCESS_READ_WRITE_MANY))
        return false;
    const struct csi_driver *driver = cluster_get(cluster, KIND_CSI_DRIVER, NULL, volume->disk->driver);
    return !driver || !driver->skips_attach;
}

int64_t cluster_count_pods(struct cluster *cluster, const struct query *query)
{
    work_step();
    return pod_index_tally(&cluster->pods, query)->total;
}

void cluster_find_placed(struct cluster *cluster, atom namespace, const struct selector *selector,
                         struct pointers *pods)
{
    const struct query *query = query_in_namespace(namespace, selector, POD_TERMINATING);
    const struct counts *counts = pod_index_tally(&cluster->pods, query);

    VEC_EACH (entry, *counts) {
        VEC_EACH (pod, cluster->nodes.hosts[entry->slot]->pods) {
            if (meta_of(*pod)->namespace == namespace && selector_matches(selector, meta_of(*pod)->labels))
                pointers_add(pods, *pod);
        }
    }
}

bool cluster_has_pod_below(const struct cluster *cluster, int32_t priority)
{
    MAP_EACH (entry, cluster->priorities) {
        if ((intptr_t)entry->first < priority)
            return true;
    }
    return false;
}

void cluster_find_recounted(const struct cluster *cluster, struct pointers *pods)
{
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = pod_counted_by(entry->value, &cluster->features);
        if (pod != entry->value)
            pointers_add(pods, pod);
    }
}

static void for_each_cache(struct cluster *cluster, void (*action)(struct cache *cache))
{
    action(&cluster->nodes.columns);
    action(&cluster->holds.columns);
    action(&cluster->views.sets);
    action(&cluster->views.topologies);
    action(&cluster->pods.tallies);
    action(&cluster->lineups);
    action(&cluster->lesser);
}

void cluster_trim_caches(struct cluster *cluster)
{
    for_each_cache(cluster, cache_trim);
    device_index_trim(cluster->devices);
}

void cluster_expire_caches(struct cluster *cluster)
{
    for_each_cache(cluster, cache_expire);
    device_index_expire(cluster->devices);
    admission_index_expire(&cluster->admission, &cluster->objects[KIND_POD]);
}

struct whatif whatif_begin(struct cluster *cluster)
{
    cluster->open_whatifs++;
    return (struct whatif){cluster, cluster->undo_log.count};
}

void whatif_keep(struct whatif *whatif)
{
    struct cluster *cluster = whatif->cluster;

    if (--cluster->open_whatifs == 0) {
        VEC_EACH (undo, cluster->undo_log)
            value_release(undo->before);
        cluster->undo_log.count = 0;
    }
    whatif->cluster = NULL;
}

void whatif_free(struct whatif *whatif)
{
    struct cluster *cluster = whatif->cluster;

    if (!cluster)
        return;
    while (cluster->undo_log.count > whatif->start) {
        struct undo undo = cluster->undo_log.items[--cluster->undo_log.count];
        replace(cluster, undo.after, undo.before);
        value_release(undo.before);
    }
    whatif_keep(whatif);
}

struct changes whatif_changes(const struct whatif *whatif)
{
    struct changes changes = {0};

    for (size_t i = whatif->start; i < whatif->cluster->undo_log.count; i++)
        VEC_PUSH(changes, whatif->cluster->undo_log.items[i]);
    return changes;
}

void cluster_redo(struct cluster *cluster, const struct changes *changes)
{
    VEC_EACH (made, *changes)
        change(cluster, meta_of(made->after ? made->after : made->before), made->after);
}
