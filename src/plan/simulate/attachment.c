#include "plan/simulate/attachment.h"

static const struct pod *lasting_user(const struct host *host, const struct claim *claim)
{
    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        if (pod->meta->namespace != claim->meta->namespace || pod->meta->deletion_s)
            continue;
        EACH (mount, pod->shape->mounts) {
            if (!mount->ephemeral_claim && mount->claim_name == claim->meta->name)
                return pod;
        }
    }
    return NULL;
}

static const struct pod *holder_elsewhere(const struct cluster *cluster, const struct claim *claim,
                                          const struct host *host)
{
    const struct counts *users =
        ledger_get(&cluster->storage.claim_users, claim->meta->namespace, claim->meta->name);
    const struct pod *holder = NULL;

    MAP_EACH (entry, users->slots) {
        if (counted_slot(entry) == host->slot)
            return NULL;
        holder = holder ? holder : lasting_user(cluster->nodes.hosts[counted_slot(entry)], claim);
    }
    return holder;
}

atom attachment_conflict(const struct cluster *cluster, const struct pod *pod, const struct host *host)
{
    EACH (mount, pod->shape->mounts) {
        if (!cluster_mount_is_exclusive(cluster, pod, mount))
            continue;
        const struct claim *claim = cluster_get(cluster, KIND_CLAIM, pod->meta->namespace, mount->claim_name);
        const struct pod *holder = holder_elsewhere(cluster, claim, host);
        if (holder)
            return atom_format(
                "Multi-Attach error: it would go to %s, but the volume of claim %s stays attached to %s "
                "for pod %s",
                host->name, object_name(claim), holder->node_name, object_name(holder));
    }
    return NULL;
}
