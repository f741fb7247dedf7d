#include "control/scheduler/blind_spots.h"

static const uint64_t storage_kinds = KIND_BIT(KIND_VOLUME) | KIND_BIT(KIND_CLAIM) |
                                      KIND_BIT(KIND_STORAGE_CLASS) | KIND_BIT(KIND_CSI_NODE) |
                                      KIND_BIT(KIND_CSI_DRIVER) | KIND_BIT(KIND_STORAGE_CAPACITY);

/* Those that give a default spread constraint its selector. */
static const uint64_t selecting_kinds = KIND_BIT(KIND_SERVICE) | KIND_BIT(KIND_REPLICATION_CONTROLLER) |
                                        KIND_BIT(KIND_REPLICA_SET) | KIND_BIT(KIND_STATEFUL_SET);

static bool counts_attachments(const struct cluster *cluster)
{
    if (!is_used_by_release(KIND_ATTACHMENT, features_release(&cluster->features)))
        return false;
    MAP_EACH (entry, cluster->objects[KIND_CSI_NODE]) {
        if (((const struct csi_node *)entry->value)->attach_limits)
            return true;
    }
    return false;
}

enum kind blind_spot(const struct cluster *cluster, const struct profile *profile, const struct pod *pod)
{
    uint64_t needed = 0;

    if (!cluster->unknown_kinds)
        return KIND_COUNT;
    if (pod->shape->mounts || pod->shape->disks)
        needed |= storage_kinds | (counts_attachments(cluster) ? KIND_BIT(KIND_ATTACHMENT) : 0);
    if (pod->shape->device_claims)
        needed |= ALLOCATION_KINDS;
    EACH (spread, pod->shape->spreads ? NULL : profile->default_spreads)
        needed |= spread->hard ? selecting_kinds : 0;
    needed &= cluster->unknown_kinds;
    return needed ? (enum kind)__builtin_ctzll(needed) : KIND_COUNT;
}
