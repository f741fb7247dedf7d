/* NodeVolumeLimits: a CSI driver can attach only so many disks to a node, and may insist on being installed
 * there. */
#include "engine/plugins/plugin.h"

/* How far attaching these disks would pass the limit. */
static int64_t excess_over(const struct resource *limit, const struct attached *attached, LIST(disk) disks)
{
    int64_t more = 0;

    EACH (disk, disks)
        more += disk->driver == limit->name && disk_counts_on(disk, attached->csi_node) &&
                !map_get(&attached->by_pods, disk->driver, disk->handle);
    return more > 0 ? MAX(map_count_of(&attached->counts, limit->name, NULL) + more - limit->amount, 0) : 0;
}

/* The first that they would pass, or NULL. */
static const struct resource *exceeded_limit(const struct attached *attached, LIST(disk) disks)
{
    EACH (limit, attached->csi_node ? attached->csi_node->attach_limits : NULL) {
        if (excess_over(limit, attached, disks) > 0)
            return limit;
    }
    return NULL;
}

static const struct attached *attached_to(const struct attempt *attempt, size_t slot)
{
    return storage_index_attached(&attempt->cluster->storage, attempt->cluster->nodes.hosts[slot]);
}

static void describe(const struct attempt *attempt, const void *disks, const struct host *host,
                     struct buffer *out)
{
    const struct attached *attached = attached_to(attempt, host->slot);
    const struct resource *limit = exceeded_limit(attached, disks);

    buffer_format(out, "%s has attached %d of at most %d", atom_text(limit->name),
                  (int)map_count_of(&attached->counts, limit->name, NULL), (int)limit->amount);
}

/* A disk with a VolumeAttachment keeps its place after its pod has gone. */
static bool weigh(const struct attempt *attempt, const struct rejection *rejection, const struct host *host,
                  int64_t *spare, struct map *shares)
{
    const struct storage_index *index = &attempt->cluster->storage;
    const struct attached *attached = attached_to(attempt, host->slot);
    const struct resource *limit = exceeded_limit(attached, rejection->context);
    AUTO(map) lasting = {0};
    AUTO(pointers) disks = {0};
    size_t uses = 0;

    EACH (other, attached->csi_node->attach_limits) {
        if (other != limit && excess_over(other, attached, rejection->context) > 0)
            return false;
    }
    *spare = -excess_over(limit, attached, rejection->context);
    storage_index_find_attachments(index, host, &lasting);
    VEC_EACH (pod, host->pods) {
        disks.count = 0;
        storage_index_pod_disks(index, *pod, &disks);
        VEC_EACH (item, disks) {
            const struct disk *disk = *item;
            if (!disk_counts_on(disk, attached->csi_node))
                continue;
            uses++;
            if (disk->driver == limit->name && !map_get(&lasting, disk->driver, disk->handle))
                map_add(shares, *pod, rejection, 1);
        }
    }
    return uses == attached->by_pods.count; /* or else pods share a disk */
}

static bool has_driver(const struct csi_node *csi_node, atom driver)
{
    EACH (limit, csi_node ? csi_node->attach_limits : NULL) {
        if (limit->name == driver)
            return true;
    }
    return false;
}

static void require_driver(struct attempt *attempt, const struct disk *disk)
{
    const struct csi_driver *driver = cluster_get(attempt->cluster, KIND_CSI_DRIVER, NULL, disk->driver);

    if (!driver || !driver->must_be_installed ||
        feature_is_switched_off(&attempt->cluster->features, FEATURE_REQUIRED_CSI_DRIVERS))
        return;
    struct bitset lacking = attempt_empty_set(attempt);
    BITSET_EACH (slot, attempt->candidates) {
        const struct csi_node *csi_node = attached_to(attempt, slot)->csi_node;
        bitset_set(lacking, slot, disk_counts_on(disk, csi_node) && !has_driver(csi_node, disk->driver));
    }
    attempt_reject(
        attempt,
        (struct rejection){.reason = arena_format(attempt->arena,
                                                  "%s CSI driver is not installed on the node", disk->driver),
                           .nodes = lacking,
                           .curable = true});
}

static void filter(struct attempt *attempt)
{
    struct pointers found = {0};

    storage_index_pod_disks(&attempt->cluster->storage, attempt->pod, &found);
    LIST(disk) disks = pointers_to_list(&found);
    EACH (disk, disks)
        require_driver(attempt, disk);
    if (!disks || attempt->cluster->objects[KIND_CSI_NODE].count == 0)
        return;
    struct bitset full = attempt_empty_set(attempt);
    int64_t count = (int64_t)list_count(disks);
    BITSET_EACH (slot, attempt->candidates) {
        const struct attached *attached = attached_to(attempt, slot);
        if (attached->least_room < count && exceeded_limit(attached, disks))
            bitset_set(full, slot, true);
    }
    attempt_reject(attempt, (struct rejection){.reason = "node(s) exceed max volume count",
                                               .nodes = full,
                                               .curable = true,
                                               .weigh = weigh,
                                               .describe = describe,
                                               .context = disks});
}

/* A disk that a victim has attached would need a place of its own. */
static void heed(const struct attempt *attempt, struct heeded *heeded)
{
    AUTO(pointers) disks = {0};

    if (attempt->cluster->objects[KIND_CSI_NODE].count > 0)
        storage_index_pod_disks(&attempt->cluster->storage, attempt->pod, &disks);
    VEC_EACH (item, disks) {
        const struct disk *disk = *item;
        BITSET_EACH (slot, attempt->among) {
            const struct attached *attached = attached_to(attempt, slot);
            if (attached->least_room < (int64_t)disks.count &&
                map_get(&attached->by_pods, disk->driver, disk->handle))
                bitset_set(heeded->fragile, slot, true);
        }
    }
}

static bool share_a_disk(const struct storage_index *index, const struct pod *a, const struct pod *b)
{
    AUTO(pointers) both = {0};
    AUTO(pointers) second = {0};

    storage_index_pod_disks(index, a, &both);
    size_t first_count = both.count;
    if (first_count == 0)
        return false;
    storage_index_pod_disks(index, b, &both);
    storage_index_pod_disks(index, b, &second);
    return both.count < first_count + second.count;
}

/* A claim in any namespace may be taking up an attachment, and a disk that a newcomer attaches needs none. */
static bool may_help(const struct change *change, const struct pod *pod)
{
    return change->types & CHANGE_STORAGE ||
           (change->types & CHANGE_POD_LEFT && storage_change_may_help(change, pod)) ||
           (change->types & CHANGE_POD_ARRIVED &&
            share_a_disk(&change->cluster->storage, change->after, pod));
}

const struct plugin volume_limits_plugin = {.filter = filter,
                                            .heed = heed,
                                            .retry_on = CHANGE_POD_ARRIVED | CHANGE_POD_LEFT | CHANGE_STORAGE,
                                            .may_help = may_help};
