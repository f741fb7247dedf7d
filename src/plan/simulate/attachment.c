#include "plan/simulate/attachment.h"

#include "engine/attempt.h"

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

    VEC_EACH (entry, *users) {
        if (entry->slot == host->slot)
            return NULL;
        holder = holder ? holder : lasting_user(cluster->nodes.hosts[entry->slot], claim);
    }
    return holder;
}

static atom conflict_on(const struct cluster *cluster, const struct pod *pod, const struct host *host)
{
    EACH (mount, pod->shape->mounts) {
        if (!cluster_mount_is_exclusive(cluster, pod, mount))
            continue;
        const struct claim *claim = cluster_get(cluster, KIND_CLAIM, pod->meta->namespace, mount->claim_name);
        const struct pod *holder = holder_elsewhere(cluster, claim, host);
        if (holder)
            return atom_format(
                "Multi-Attach error: it may go to %s, but the volume of claim %s stays attached to %s "
                "for pod %s",
                host->name, object_name(claim), holder->node_name, object_name(holder));
    }
    return NULL;
}

static bool shares_a_disk(const struct cluster *cluster, const struct pod *pod)
{
    EACH (mount, pod->shape->mounts) {
        if (cluster_mount_is_exclusive(cluster, pod, mount) &&
            ledger_get(&cluster->storage.claim_users, pod->meta->namespace, mount->claim_name)->count > 0)
            return true;
    }
    return false;
}

atom attachment_conflict(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                         const struct host *chosen, struct random random)
{
    if (!shares_a_disk(cluster, pod))
        return NULL;

    atom conflict = conflict_on(cluster, pod, chosen);
    if (conflict)
        return conflict;

    /* Ties, sampling and the load of the moment decide among the nodes that fit, so none may be wrong. */
    AUTO(attempt) attempt = attempt_begin(cluster, profile, pod);
    bitset_set(attempt.among, chosen->slot, false);
    return attempt_filter(&attempt) ? conflict_on(cluster, pod, attempt_choose(&attempt, &random)) : NULL;
}
