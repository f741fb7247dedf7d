#include "plan/capacity/storage.h"

#include "base/buffer.h"

static const struct storage_capacity *pool_for(const struct cluster *cluster, const struct claim *claim,
                                               const struct node *node)
{
    MAP_EACH (entry, *multimap_get(&cluster->storage.capacities, claim->class_name, NULL)) {
        const struct storage_capacity *pool = entry->value;
        if (pool->largest_volume_bytes >= claim->bytes && selector_matches(pool->nodes, node->meta->labels))
            return pool;
    }
    return NULL;
}

static bool is_metered(const struct cluster *cluster, const struct claim *claim)
{
    const struct storage_class *class = cluster_get(cluster, KIND_STORAGE_CLASS, NULL, claim->class_name);
    const struct csi_driver *driver =
        class ? cluster_get(cluster, KIND_CSI_DRIVER, NULL, class->provisioner) : NULL;

    return driver && driver->reports_capacity && class->waits_for_consumer && claim->bytes > 0 &&
           !claim->volume_name &&
           multimap_get(&cluster->storage.promised_volumes, claim->meta->namespace, claim->meta->name)
                   ->count == 0;
}

static bool charge(struct cluster *cluster, struct map *charged, const struct claim *claim)
{
    const struct meta *meta = claim->meta;
    const struct node *node =
        cluster_get(cluster, KIND_NODE, NULL, labels_get(meta->annotations, ANNOTATION_SELECTED_NODE));

    if (!is_metered(cluster, claim) || map_get(charged, meta->namespace, meta->name))
        return true;

    /* It has no node if the storage ran out after its gang was decided on. */
    const struct storage_capacity *pool = node ? pool_for(cluster, claim, node) : NULL;
    if (!pool)
        return false;
    map_add(charged, meta->namespace, meta->name, 1);
    if (pool->free_bytes > 0) { /* or else it gives only the size of one volume */
        struct storage_capacity left = *pool;
        left.free_bytes = MAX(pool->free_bytes - claim->bytes, 0);
        left.largest_volume_bytes = MIN(pool->largest_volume_bytes, left.free_bytes);
        cluster_put(cluster, storage_capacity_intern(&left));
    }
    return true;
}

void storage_charge_all(struct cluster *cluster, struct map *charged)
{
    MAP_EACH (entry, cluster->objects[KIND_CLAIM])
        charge(cluster, charged, entry->value);
}

bool storage_charge_pod(struct cluster *cluster, struct map *charged, const struct pod *pod)
{
    bool fits = true;

    EACH (mount, pod->shape->mounts) {
        const struct claim *claim =
            cluster_get(cluster, KIND_CLAIM, pod->meta->namespace, pod_claim_name(pod, mount));
        fits = fits && (!claim || charge(cluster, charged, claim));
    }
    return fits;
}

static bool reaches_any(const struct node_selector *affinity, const struct pointers *nodes)
{
    VEC_EACH (node, *nodes) {
        if (node_selector_matches(affinity, *node))
            return true;
    }
    return false;
}

/* Those whose volumes only some nodes can reach. */
static void list_idle_claims(const struct cluster *cluster, struct pointers *claims)
{
    AUTO(map) used = {0};

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        EACH (mount, pod_is_finished(pod) ? NULL : pod->shape->mounts)
            map_add(&used, pod->meta->namespace, pod_claim_name(pod, mount), 1);
    }
    MAP_EACH (entry, cluster->objects[KIND_CLAIM]) {
        const struct claim *claim = entry->value;
        const struct volume *volume = cluster_get(cluster, KIND_VOLUME, NULL, claim->volume_name);
        if (volume && volume->affinity && !map_get(&used, claim->meta->namespace, claim->meta->name))
            pointers_add(claims, claim);
    }
    VEC_SORT(*claims, objects_compare);
}

void storage_warn_of_stranded(struct setting *setting, const struct pointers *names)
{
    const struct cluster *cluster = setting->cluster;
    AUTO(map) named = {0};
    AUTO(pointers) going = {0};
    AUTO(pointers) staying = {0};
    AUTO(pointers) idle = {0};
    AUTO(pointers) stranded = {0};
    AUTO(buffer) text = {0};

    VEC_EACH (name, *names)
        map_add(&named, *name, NULL, 1);
    MAP_EACH (entry, cluster->objects[KIND_NODE])
        pointers_add(map_get(&named, meta_of(entry->value)->name, NULL) ? &going : &staying, entry->value);
    list_idle_claims(cluster, &idle);
    VEC_EACH (item, idle) {
        const struct claim *claim = *item;
        const struct volume *volume = cluster_get(cluster, KIND_VOLUME, NULL, claim->volume_name);
        if (reaches_any(volume->affinity, &going) && !reaches_any(volume->affinity, &staying))
            pointers_add(&stranded, claim);
    }
    for (size_t i = 0; i < stranded.count; i++)
        list_name(&text, object_name(stranded.items[i]), i, stranded.count);
    if (stranded.count > 0)
        warnings_add(&setting->warnings,
                     "only spare nodes can reach the data of claim%s %s, which no pod uses now",
                     plural(stranded.count), text.data);
}
