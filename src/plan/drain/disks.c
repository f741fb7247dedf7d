#include "plan/drain/disks.h"

static bool also_mounts(const struct pod *other, const struct pod *pod, const struct mount *mount)
{
    return other->meta->namespace == pod->meta->namespace && other->meta->name != pod->meta->name &&
           !other->meta->deletion_s && list_has(other->shape->mounts, mount);
}

bool have_disk_in_common(const struct cluster *cluster, const struct pod *a, const struct pod *b)
{
    EACH (mount, a->shape->mounts) {
        if (also_mounts(b, a, mount) && cluster_mount_is_exclusive(cluster, a, mount))
            return true;
    }
    return false;
}

struct disk_user other_disk_user(const struct cluster *cluster, const struct pod *pod, atom except)
{
    EACH (mount, pod->shape->mounts) {
        if (!cluster_mount_is_exclusive(cluster, pod, mount))
            continue;
        VEC_EACH (entry,
                  *ledger_get(&cluster->storage.claim_users, pod->meta->namespace, mount->claim_name)) {
            const struct host *host = cluster->nodes.hosts[entry->slot];
            VEC_EACH (other, host->pods) {
                if (host->name != except && also_mounts(*other, pod, mount))
                    return (struct disk_user){*other, mount->claim_name};
            }
        }
    }
    return (struct disk_user){0};
}

bool shares_disk(const struct cluster *cluster, const struct pod *pod)
{
    const struct pod *elsewhere = other_disk_user(cluster, pod, pod->node_name).pod;
    bool serves_two_nodes = elsewhere && elsewhere->ready && pod->ready; /* so its driver does not mind */

    return !serves_two_nodes && other_disk_user(cluster, pod, NULL).pod;
}
