#include "plan/admission/claims.h"

#include "engine/plugins/plugins.h"
#include "plan/admission/limit_ranges.h"
#include "plan/admission/quotas.h"

bool claim_is_admitted(const struct claim *claim)
{
    return claim->meta->created_s || claim->resource_version;
}

/* Of several, the newest, and then the first by name. */
static atom default_storage_class(const struct cluster *cluster)
{
    const struct meta *best = NULL;

    MAP_EACH (entry, cluster->objects[KIND_STORAGE_CLASS]) {
        const struct storage_class *class = entry->value;
        if (class->is_default &&
            (!best || class->meta->created_s > best->created_s ||
             (class->meta->created_s == best->created_s && atom_compare(class->meta->name, best->name) < 0)))
            best = class->meta;
    }
    return best ? best->name : NULL;
}

const struct claim *with_default_class(const struct cluster *cluster, const struct claim *claim)
{
    struct claim copy = *claim;

    if (!claim->has_class)
        copy.class_name = default_storage_class(cluster);
    copy.has_class |= copy.class_name != NULL;
    return claim_intern(&copy);
}

static struct volume provisioned_volume(const struct storage_class *class, const struct claim *claim)
{
    atom name = atom_format("pvc-%s.%s", claim->meta->namespace, claim->meta->name);
    enum disk_type type = provisioner_disk_type(class->provisioner);
    struct disk disk = {.driver = type == DISK_CSI ? class->provisioner : migrated_driver(type),
                        .handle = name,
                        .type = type};

    return (struct volume){.meta = meta_intern(&(struct meta){.kind = KIND_VOLUME, .name = name}),
                           .class_name = claim->class_name,
                           .affinity = class->allowed_topologies,
                           .disk = disk_intern(&disk),
                           .bytes = claim->bytes,
                           .access_modes = claim->access_modes,
                           .block = claim->block};
}

static void bind_at_once(struct cluster *cluster, const struct claim *claim)
{
    const struct storage_class *class = cluster_get(cluster, KIND_STORAGE_CLASS, NULL, claim->class_name);
    AUTO(pointers) suitable = {0};
    struct claim bound = *claim;

    if (claim->volume_name || claim->refused || (class && class->waits_for_consumer))
        return;
    volume_binding_find(&cluster->storage, claim, 1, &suitable);
    if (suitable.count == 0 && !(class && storage_class_provisions(class)))
        return;

    struct volume volume =
        suitable.count > 0 ? *(const struct volume *)suitable.items[0] : provisioned_volume(class, claim);
    volume.available = false;
    volume.claim_namespace = claim->meta->namespace;
    volume.claim_name = claim->meta->name;
    bound.volume_name = volume.meta->name;
    bound.bound = true;
    cluster_put(cluster, volume_intern(&volume));
    cluster_put(cluster, claim_intern(&bound));
}

atom claim_refusal(const struct cluster *cluster, const struct claim *claim)
{
    atom why = limit_ranges_refuse_claim(cluster, claim);

    return why ? why : quotas_refuse(cluster, claim);
}

void admit_new_claim(struct cluster *cluster, const struct claim *claim)
{
    struct claim judged = *with_default_class(cluster, claim);

    judged.refused = claim_refusal(cluster, &judged);
    claim = claim_intern(&judged);
    cluster_put(cluster, claim);
    bind_at_once(cluster, claim);
}

void admit_bind_claims(struct cluster *cluster)
{
    AUTO(pointers) claims = {0};

    cluster_list(cluster, KIND_CLAIM, &claims);
    VEC_EACH (item, claims) {
        const struct claim *claim = *item;
        if (!claim_is_admitted(claim) && !claim->has_status)
            bind_at_once(cluster, claim);
    }
}

static void add_ephemeral_claim(struct cluster *cluster, const struct pod *pod, const struct mount *mount)
{
    struct claim claim = *mount->ephemeral_claim;
    struct meta meta = *claim.meta;

    meta.name = pod_claim_name(pod, mount);
    meta.controller = owner_intern(&(struct owner){ATOM("v1"), ATOM("Pod"), pod->meta->name, pod->meta->uid});
    claim.meta = meta_intern(&meta);
    admit_new_claim(cluster, claim_intern(&claim));
}

void admit_ephemeral_claims(struct cluster *cluster, const struct pod *pod)
{
    EACH (mount, pod->shape->mounts) {
        if (mount->ephemeral_claim)
            add_ephemeral_claim(cluster, pod, mount);
    }
}

void admit_missing_ephemeral_claims(struct cluster *cluster, const struct pod *pod)
{
    EACH (mount, pod->shape->mounts) {
        if (mount->ephemeral_claim &&
            !cluster_get(cluster, KIND_CLAIM, pod->meta->namespace, pod_claim_name(pod, mount)))
            add_ephemeral_claim(cluster, pod, mount);
    }
}
