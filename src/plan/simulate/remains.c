#include "plan/simulate/remains.h"

static atom marked(atom name)
{
    return atom_format("%s (terminating)", name);
}

static const struct device_claim *claim_for(const struct cluster *cluster, const struct device_claim *held,
                                            const struct pod *pod, const struct pod *remains)
{
    const struct device_claim *now = cluster_current(cluster, held);
    struct device_claim copy = *held;
    struct meta meta = *held->meta;

    copy.reserved_for = NULL;
    if (device_claim_is_owned_by(held, pod)) {
        meta.name = marked(meta.name);
        meta.controller = owner_intern(&(struct owner){ATOM("v1"), ATOM("Pod"), remains->meta->name, NULL});
        copy.meta = meta_intern(&meta);
    } else if (now && now->allocation) {
        return device_claim_unreserved(now, pod);
    }
    return device_claim_intern(&copy);
}

const struct pod *remains_put(struct cluster *cluster, const struct pod *pod, LIST(device_claim) claims,
                              int64_t deletion_s)
{
    struct pod copy = *pod;
    struct meta meta = *pod->meta;

    meta.name = marked(meta.name);
    meta.uid = NULL;
    meta.deletion_s = deletion_s;
    meta.deletion_grace_s = pod->shape->grace_s;
    copy.meta = meta_intern(&meta);

    const struct pod *remains = pod_intern(&copy);
    cluster_put(cluster, remains);
    EACH (held, claims)
        cluster_put(cluster, device_claim_reserved(claim_for(cluster, held, pod, remains), remains));
    return remains;
}
