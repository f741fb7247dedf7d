#include "engine/storage_index.h"

void storage_index_forget(struct host *host)
{
    if (!host || !host->attached)
        return;
    MAP_EACH (entry, host->attached->by_pods)
        value_release(entry->value);
    MAP_EACH (entry, host->attached->counts)
        value_release(entry->first);
    map_free(&host->attached->by_pods);
    map_free(&host->attached->counts);
    free(host->attached);
    host->attached = NULL;
}

/* Forgets what is attached wherever a claim is used or an attachment is. */
static void forget_around(const struct storage_index *index, const void *object)
{
    const struct meta *meta = meta_of(object);

    if (meta->kind == KIND_ATTACHMENT) {
        storage_index_forget(nodes_find(index->nodes, ((const struct attachment *)object)->node_name));
        return;
    }
    const struct counts *users = ledger_get(&index->claim_users, meta->namespace, meta->name);
    VEC_EACH (entry, *users)
        storage_index_forget(index->nodes->hosts[entry->slot]);
}

static void count_capacity(struct storage_index *index, const struct storage_capacity *capacity, int sign)
{
    multimap_change(&index->capacities, capacity->class_name, NULL, capacity, sign);
    if (sign > 0)
        reaches_add(&index->capacity_reaches, capacity->class_name, capacity, capacity->nodes);
    else
        reaches_remove(&index->capacity_reaches, capacity->class_name, capacity);
}

static void count_volume(struct storage_index *index, const struct volume *volume, int sign)
{
    const struct map *dependents = multimap_get(&index->volume_dependents, volume->meta->name, NULL);

    MAP_EACH (entry, *dependents)
        forget_around(index, entry->value);
    if (volume->claim_name)
        multimap_change(&index->promised_volumes, volume->claim_namespace, volume->claim_name, volume, sign);
    else if (volume->available)
        volume_offers_count(&index->offers, volume, sign);
}

void storage_index_count(struct storage_index *index, const void *object, int sign)
{
    const struct attachment *attachment = object;
    const struct claim *claim = object;

    switch (meta_of(object)->kind) {
    case KIND_VOLUME:
        count_volume(index, object, sign);
        break;
    case KIND_CLAIM:
        if (claim->volume_name)
            multimap_change(&index->volume_dependents, claim->volume_name, NULL, claim, sign);
        forget_around(index, claim);
        break;
    case KIND_ATTACHMENT:
        multimap_change(&index->volume_dependents, attachment->volume_name, NULL, attachment, sign);
        multimap_change(&index->attachments_by_node, attachment->node_name, NULL, attachment, sign);
        forget_around(index, attachment);
        break;
    case KIND_STORAGE_CAPACITY:
        count_capacity(index, object, sign);
        break;
    case KIND_CSI_NODE:
        storage_index_forget(nodes_find(index->nodes, meta_of(object)->name));
        break;
    case KIND_STORAGE_CLASS:
        MAP_EACH (entry, index->nodes->by_name)
            storage_index_forget(entry->value);
        break;
    default:
        break;
    }
}

void storage_index_count_pod(struct storage_index *index, struct host *host, const struct pod *pod, int sign)
{
    EACH (mount, pod->shape->mounts)
        ledger_add(&index->claim_users, pod->meta->namespace, pod_claim_name(pod, mount), host->slot, sign);
    EACH (disk, pod->shape->disks)
        ledger_add(&index->disk_users, disk->handle, NULL, host->slot, sign);
    if (pod->shape->mounts || pod->shape->disks)
        storage_index_forget(host);
}

bool storage_index_is_empty(const struct storage_index *index)
{
    return index->claim_users.keys.count + index->disk_users.keys.count + index->offers.by_affinity.count +
               index->capacity_reaches.count + index->promised_volumes.sets.count +
               index->capacities.sets.count + index->volume_dependents.sets.count +
               index->attachments_by_node.sets.count ==
           0;
}

static const struct disk *claim_disk(const struct storage_index *index, const struct claim *claim)
{
    const struct volume *volume = map_get(&index->objects[KIND_VOLUME], NULL, claim->volume_name);
    const struct storage_class *class = map_get(&index->objects[KIND_STORAGE_CLASS], NULL, claim->class_name);

    if (volume || !class)
        return volume ? volume->disk : NULL;
    enum disk_type type = provisioner_disk_type(class->provisioner);
    return disk_intern(&(struct disk){.type = type,
                                      .driver = type == DISK_CSI ? class->provisioner : migrated_driver(type),
                                      .handle = atom_format("for claim %s", object_name(claim))});
}

static void add_disk(struct pointers *disks, const struct disk *disk)
{
    if (!disk || !disk->driver || !disk->handle)
        return;
    VEC_EACH (item, *disks) {
        const struct disk *known = *item;
        if (known->driver == disk->driver && known->handle == disk->handle)
            return;
    }
    pointers_add(disks, disk);
}

void storage_index_pod_disks(const struct storage_index *index, const struct pod *pod, struct pointers *disks)
{
    EACH (disk, pod->shape->disks)
        add_disk(disks, disk);
    EACH (mount, pod->shape->mounts) {
        const struct claim *claim =
            map_get(&index->objects[KIND_CLAIM], pod->meta->namespace, pod_claim_name(pod, mount));
        if (claim)
            add_disk(disks, claim_disk(index, claim));
    }
}

bool disk_counts_on(const struct disk *disk, const struct csi_node *csi_node)
{
    return disk->type != DISK_PORTWORX || csi_node_has_migrated(csi_node, DISK_PORTWORX);
}

static void count_attached(struct attached *attached, atom driver)
{
    if (map_add(&attached->counts, driver, NULL, 1) == 1)
        value_retain(driver);
}

void storage_index_find_attachments(const struct storage_index *index, const struct host *host,
                                    struct map *disks)
{
    const struct map *attachments = multimap_get(&index->attachments_by_node, host->name, NULL);

    MAP_EACH (entry, *attachments) {
        const struct attachment *attachment = entry->value;
        const struct volume *volume = map_get(&index->objects[KIND_VOLUME], NULL, attachment->volume_name);
        if (volume && volume->disk && volume->disk->type == DISK_CSI)
            map_add(disks, attachment->driver, volume->disk->handle, 1);
    }
}

/* Attachments that outlive their pods still take up the driver's slots. */
static void count_leftovers(const struct storage_index *index, struct host *host)
{
    AUTO(map) disks = {0};

    storage_index_find_attachments(index, host, &disks);
    MAP_EACH (disk, disks) {
        if (!map_get(&host->attached->by_pods, disk->first, disk->second))
            count_attached(host->attached, disk->first);
    }
}

static void count_disks_of(const struct storage_index *index, const struct pod *pod,
                           struct attached *attached)
{
    AUTO(pointers) disks = {0};

    storage_index_pod_disks(index, pod, &disks);
    VEC_EACH (item, disks) {
        const struct disk *disk = *item;
        if (disk_counts_on(disk, attached->csi_node) &&
            !map_get(&attached->by_pods, disk->driver, disk->handle)) {
            map_put(&attached->by_pods, disk->driver, disk->handle, value_retain(disk));
            count_attached(attached, disk->driver);
        }
    }
}

const struct attached *storage_index_attached(const struct storage_index *index, struct host *host)
{
    if (host->attached)
        return host->attached;

    struct attached *attached = host->attached = NEW(attached);
    attached->least_room = INT64_MAX;
    attached->csi_node = map_get(&index->objects[KIND_CSI_NODE], NULL, host->name);
    if (!attached->csi_node)
        return attached;

    VEC_EACH (pod, host->pods)
        count_disks_of(index, *pod, attached);
    count_leftovers(index, host);
    EACH (limit, attached->csi_node->attach_limits)
        attached->least_room =
            MIN(attached->least_room, limit->amount - map_count_of(&attached->counts, limit->name, NULL));
    return attached;
}
