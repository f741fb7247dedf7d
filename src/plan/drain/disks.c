#include "plan/drain/disks.h"

static bool uses(const struct pod *pod, atom namespace, const struct mount *mount)
{
    return pod->meta->namespace == namespace && !pod->meta->deletion_s && list_has(pod->shape->mounts, mount);
}

static bool also_mounts(const struct pod *other, const struct pod *pod, const struct mount *mount)
{
    return other->meta->name != pod->meta->name && uses(other, pod->meta->namespace, mount);
}

static const struct counts *users_of(const struct cluster *cluster, atom namespace, const struct mount *mount)
{
    return ledger_get(&cluster->storage.claim_users, namespace, mount->claim_name);
}

/* A pod on a node that is not Ready may only have kept its last status. */
static bool is_served_on(const struct host *host, atom namespace, const struct mount *mount)
{
    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        if (pod->ready && uses(pod, namespace, mount))
            return host->node && host->node->ready;
    }
    return false;
}

LIST(mount) disks_serving_two_nodes(const struct cluster *cluster, const struct pod *pod)
{
    struct pointers mounts = {0};

    EACH (mount, pod->shape->mounts) {
        const struct counts *users = users_of(cluster, pod->meta->namespace, mount);
        size_t served = 0;
        if (users->count < 2 || !cluster_mount_is_exclusive(cluster, pod, mount))
            continue;
        for (size_t i = 0; i < users->count && served < 2; i++)
            served += is_served_on(cluster->nodes.hosts[users->items[i].slot], pod->meta->namespace, mount);
        if (served == 2)
            pointers_add(&mounts, mount);
    }
    return pointers_to_list(&mounts);
}

static bool ties_to_one_node(const struct cluster *cluster, const struct pod *pod, const struct mount *mount,
                             LIST(mount) exempt)
{
    return !list_has(exempt, mount) && cluster_mount_is_exclusive(cluster, pod, mount);
}

bool have_disk_in_common(const struct cluster *cluster, const struct pod *a, const struct pod *b,
                         LIST(mount) exempt)
{
    EACH (mount, a->shape->mounts) {
        if (also_mounts(b, a, mount) && ties_to_one_node(cluster, a, mount, exempt))
            return true;
    }
    return false;
}

struct disk_user other_disk_user(const struct cluster *cluster, const struct pod *pod, LIST(mount) exempt,
                                 atom except)
{
    EACH (mount, pod->shape->mounts) {
        if (!ties_to_one_node(cluster, pod, mount, exempt))
            continue;
        VEC_EACH (entry, *users_of(cluster, pod->meta->namespace, mount)) {
            const struct host *host = cluster->nodes.hosts[entry->slot];
            VEC_EACH (other, host->pods) {
                if (host->name != except && also_mounts(*other, pod, mount))
                    return (struct disk_user){*other, mount->claim_name};
            }
        }
    }
    return (struct disk_user){0};
}
