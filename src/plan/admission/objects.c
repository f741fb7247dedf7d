#include "plan/admission/objects.h"

#include "model/policy.h"
#include "plan/admission/claims.h"
#include "plan/admission/immutable.h"
#include "plan/admission/validation.h"

bool is_manifest(const void *object)
{
    const struct meta *meta = meta_of(object);

    if (meta->created_s || meta->uid || meta->kind == KIND_NODE)
        return false;
    if (meta->kind == KIND_POD)
        return ((const struct pod *)object)->shape->spec && !pod_shows_admission(object) &&
               !pod_is_finished(object);
    if (meta->kind == KIND_DEVICE_CLAIM)
        return !((const struct device_claim *)object)->allocation;
    return meta->kind != KIND_CLAIM ||
           !(claim_is_admitted(object) || ((const struct claim *)object)->has_status);
}

static bool grows(const void *earlier, const void *object)
{
    return meta_of(object)->kind == KIND_CLAIM &&
           ((const struct claim *)object)->bytes > ((const struct claim *)earlier)->bytes;
}

atom admission_refuses_object(const struct cluster *cluster, const void *earlier, const void *object)
{
    if (!is_manifest(object) || meta_of(object)->kind == KIND_POD)
        return NULL;

    atom why = invalid_object(object);
    if (why || !earlier || is_manifest(earlier))
        return why;
    why = forbidden_change(cluster, earlier, object);
    return !why && grows(earlier, object) ? claim_refusal(cluster, admit_over(earlier, object)) : why;
}

static const struct quota *quota_over(const struct quota *earlier, const struct quota *manifest)
{
    struct quota applied = *manifest;
    struct pointers limits = {0};

    EACH (limit, manifest->limits) {
        struct quota_limit kept = *limit;
        EACH (counted, earlier->limits)
            kept.used = counted->name == limit->name ? counted->used : kept.used;
        pointers_add(&limits, quota_limit_intern(&kept));
    }
    applied.limits = pointers_to_list(&limits);
    return quota_intern(&applied);
}

/* Labels and annotations that others have set stay. */
static const struct namespace_policy *namespace_over(const struct namespace_policy *earlier,
                                                     const struct namespace_policy *manifest)
{
    struct namespace_policy applied = *manifest;
    struct meta meta = *earlier->meta;

    EACH (label, manifest->meta->labels)
        meta.labels = labels_with(meta.labels, label->key, label->value);
    applied.meta = meta_intern(&meta);
    applied.node_labels = manifest->node_labels ? manifest->node_labels : earlier->node_labels;
    applied.default_tolerations =
        manifest->default_tolerations ? manifest->default_tolerations : earlier->default_tolerations;
    applied.allowed_tolerations =
        manifest->allowed_tolerations ? manifest->allowed_tolerations : earlier->allowed_tolerations;
    return namespace_policy_intern(&applied);
}

/* Applying a claim again does not unbind it. */
static const struct claim *claim_over(const struct claim *earlier, const struct claim *manifest)
{
    struct claim resized = *earlier;

    if (!earlier->bound || manifest->volume_name)
        return manifest;
    resized.bytes = manifest->bytes;
    return claim_intern(&resized);
}

const void *admit_over(const void *earlier, const void *manifest)
{
    enum kind kind = meta_of(manifest)->kind;

    if (earlier && kind >= KIND_REPLICATION_CONTROLLER && kind <= KIND_DAEMON_SET)
        return workload_over(earlier, manifest);
    if (!earlier || !is_manifest(manifest))
        return manifest;
    if (kind == KIND_QUOTA)
        return quota_over(earlier, manifest);
    if (is_manifest(earlier))
        return manifest;
    if (kind == KIND_JOB && ((const struct workload *)earlier)->job.finished && !job_is_hook(manifest))
        return earlier; /* applying it does not run it again */
    if (kind == KIND_DEVICE_CLAIM)
        return earlier; /* nor does it give a claim's devices back */
    if (kind == KIND_NAMESPACE)
        return namespace_over(earlier, manifest);
    return kind == KIND_CLAIM ? claim_over(earlier, manifest) : manifest;
}

static const struct meta *collection_of_object(const void *object)
{
    return meta_intern(
        &(struct meta){.kind = meta_of(object)->kind, .namespace = meta_of(object)->namespace});
}

bool is_created(const struct kept_map *created, const void *object)
{
    return kept_map_get(created, collection_of_object(object), meta_of(object)->name) != NULL;
}

void admission_accept(struct setting *setting, const void *object)
{
    const void *earlier = cluster_current(setting->cluster, object), *applied = admit_over(earlier, object);
    enum kind kind = meta_of(object)->kind;

    if (is_manifest(object) || (earlier && is_manifest(earlier))) {
        bool is_new = !earlier || kind == KIND_POD || is_created(&setting->created, object);
        kept_map_put(&setting->created, collection_of_object(object), meta_of(object)->name,
                     is_new && is_manifest(object) ? applied : NULL);
    }
    cluster_put(setting->cluster, applied);
}

void admission_refuse(struct setting *setting, const void *object, atom why)
{
    kept_map_put(&setting->refusals, object, NULL, why);
    warnings_add(&setting->warnings, "the API server would refuse %s %s, so it is not applied: %s",
                 kind_title(meta_of(object)->kind), object_name(object), why);
}

void admission_apply(struct setting *setting, const void *object)
{
    atom why = admission_refuses_object(setting->cluster, cluster_current(setting->cluster, object), object);

    if (why)
        admission_refuse(setting, object, why);
    else
        admission_accept(setting, object);
}
