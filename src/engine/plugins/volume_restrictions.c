/* VolumeRestrictions: some inline disks cannot be shared on a node, and a ReadWriteOncePod claim not at all.
 */
#include "engine/plugins/plugin.h"

static const char *prefilter(struct attempt *attempt)
{
    EACH (mount, attempt->pod->shape->mounts) {
        if (!mount->ephemeral_claim && !attempt_claim(attempt, mount))
            return attempt_not_found(attempt, "persistentvolumeclaim", mount->claim_name);
    }
    return NULL;
}

static bool share_a_monitor(const struct disk *a, const struct disk *b)
{
    EACH (monitor, a->monitors) {
        if (list_has(b->monitors, monitor))
            return true;
    }
    return false;
}

static bool disks_clash(const struct disk *a, const struct disk *b)
{
    if (a->type != b->type || a->handle != b->handle)
        return false;
    if (a->type == DISK_AWS)
        return true;
    return !(a->read_only && b->read_only) &&
           (a->type == DISK_GCE || a->type == DISK_ISCSI || (a->type == DISK_RBD && share_a_monitor(a, b)));
}

static const struct pod *rival_for(const struct disk *wanted, const struct host *host)
{
    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        EACH (disk, pod->shape->disks) {
            if (disks_clash(disk, wanted))
                return pod;
        }
    }
    return NULL;
}

static void describe_disk(const struct attempt *attempt, const void *context, const struct host *host,
                          struct buffer *out)
{
    const struct disk *disk = context;

    (void)attempt;
    buffer_format(out, "disk %s is in use by pod %s", atom_text(disk->handle),
                  object_name(rival_for(disk, host)));
}

/* The first node on which a pod uses the claim, or NULL. */
static const struct host *where_used(const struct attempt *attempt, const struct claim *claim)
{
    const struct counts *users =
        ledger_get(&attempt->cluster->storage.claim_users, claim->meta->namespace, claim->meta->name);

    VEC_EACH (entry, *users) {
        if (attempt_host(attempt, entry->slot)->node)
            return attempt_host(attempt, entry->slot);
    }
    return NULL;
}

static void describe_claim(const struct attempt *attempt, const void *claim, const struct host *host,
                           struct buffer *out)
{
    (void)host;
    buffer_format(out, "claim %s is in use on node %s", object_name(claim), where_used(attempt, claim)->name);
}

static void filter(struct attempt *attempt)
{
    EACH (disk, attempt->pod->shape->disks) {
        const struct counts *users = ledger_get(&attempt->cluster->storage.disk_users, disk->handle, NULL);
        struct bitset taken = attempt_empty_set(attempt);
        VEC_EACH (entry, *users)
            bitset_set(taken, entry->slot, rival_for(disk, attempt_host(attempt, entry->slot)));
        attempt_reject(attempt, (struct rejection){.reason = "node(s) had no available disk",
                                                   .nodes = taken,
                                                   .curable = true,
                                                   .describe = describe_disk,
                                                   .context = disk});
    }
    EACH (mount, attempt->pod->shape->mounts) {
        const struct claim *claim = mount->ephemeral_claim ? NULL : attempt_claim(attempt, mount);
        if (claim && claim->access_modes & ACCESS_READ_WRITE_ONCE_POD && where_used(attempt, claim))
            attempt_reject(attempt,
                           (struct rejection){
                               .reason =
                                   "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod "
                                   "access mode already in-use by another pod",
                               .nodes = bitset_copy(attempt->arena, attempt->candidates),
                               .curable = true,
                               .describe = describe_claim,
                               .context = claim});
    }
}

const struct plugin volume_restrictions_plugin = {.prefilter = prefilter,
                                                  .filter = filter,
                                                  .retry_on =
                                                      CHANGE_POD_LEFT | CHANGE_NODE_REMOVED | CHANGE_STORAGE,
                                                  .may_help = storage_change_may_help};
