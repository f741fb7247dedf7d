/* NodeVolumeLimits: a CSI driver can attach only so many disks to a node. */
#include "engine/plugins/plugin.h"

/* The limit that attaching these disks would pass, or NULL. */
static const struct resource *exceeded_limit(const struct attached *attached, LIST(disk) disks)
{
    EACH (limit, attached->csi_node ? attached->csi_node->attach_limits : NULL) {
        int64_t more = 0;
        EACH (disk, disks)
            more += disk->driver == limit->name && disk_counts_on(disk, attached->csi_node) &&
                    !map_get(&attached->by_pods, disk->driver, disk->handle);
        if (more > 0 && map_count_of(&attached->counts, limit->name, NULL) + more > limit->amount)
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

static void filter(struct attempt *attempt)
{
    struct pointers found = {0};

    storage_index_pod_disks(&attempt->cluster->storage, attempt->pod, &found);
    LIST(disk) disks = pointers_to_list(&found);
    if (!disks || attempt->cluster->objects[KIND_CSI_NODE].count == 0)
        return;
    struct bitset full = attempt_empty_set(attempt);
    BITSET_EACH (slot, attempt->candidates)
        bitset_set(full, slot, exceeded_limit(attached_to(attempt, slot), disks));
    attempt_reject(attempt, (struct rejection){.reason = "node(s) exceed max volume count",
                                               .nodes = full,
                                               .curable = true,
                                               .describe = describe,
                                               .context = disks});
}

/* A claim in any namespace may be taking up an attachment. */
static bool may_help(const struct change *change, const struct pod *pod)
{
    return change->types & CHANGE_STORAGE || storage_change_may_help(change, pod);
}

const struct plugin volume_limits_plugin = {
    .filter = filter, .retry_on = CHANGE_POD_LEFT | CHANGE_STORAGE, .may_help = may_help};
