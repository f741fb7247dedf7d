#include "plan/drain/devices.h"

#include "engine/pod_devices.h"

bool names_device_claim(const struct pod *pod)
{
    return have_device_claim_in_common(pod, pod);
}

bool have_device_claim_in_common(const struct pod *a, const struct pod *b)
{
    EACH (one, a->meta->namespace == b->meta->namespace ? a->shape->device_claims : NULL) {
        EACH (other, b->shape->device_claims) {
            if (one->claim_name && one->claim_name == other->claim_name)
                return true;
        }
    }
    return false;
}

/* A replacement takes its original's name, so the original's claims need another. */
static const struct pod *under_alias(const struct pod *pod)
{
    struct pod alias = *pod;
    struct meta meta = *pod->meta;

    meta.name = atom_format("%s (leaving)", meta.name);
    meta.uid = NULL;
    alias.meta = meta_intern(&meta);
    return pod_intern(&alias);
}

void devices_keep_taken(struct cluster *cluster, const struct pod *pod)
{
    if (pod_uses_devices(cluster, pod))
        pod_pass_claims(cluster, pod, under_alias(pod));
}

void devices_give_back(struct cluster *cluster, const struct pod *pod)
{
    if (pod_uses_devices(cluster, pod))
        pod_release_claims(cluster, under_alias(pod));
}
