#include "plan/admission/admission.h"

#include "engine/budget.h"
#include "plan/admission/implied.h"
#include "plan/admission/namespaces.h"
#include "plan/admission/quotas.h"

/* Replacing an object keeps its place in the map. */
static void complete_existing(struct cluster *cluster, struct warnings *warnings)
{
    const struct map *claims = &cluster->objects[KIND_CLAIM], *pods = &cluster->objects[KIND_POD];

    for (size_t i = 0; i < claims->count; i++) {
        if (!claim_is_admitted(claims->items[i].value))
            cluster_put(cluster, with_default_class(cluster, claims->items[i].value));
    }
    for (size_t i = 0; i < pods->count; i++) {
        const struct pod *pod = pods->items[i].value;
        if (is_manifest(pod) || (pod->meta->created_s && pod->shape->has_priority))
            continue;
        admit_missing_ephemeral_claims(cluster, pod);
        cluster_put(cluster, admit_existing(cluster, pod, warnings));
        value_sweep();
    }
}

static void create_pod(struct setting *setting, const struct pod *pod)
{
    struct cluster *cluster = setting->cluster;

    admit_missing_ephemeral_claims(cluster, pod);
    cluster_put(cluster, admit_and_judge_pod(cluster, pod, &setting->warnings));
}

static atom refusal_of(const struct cluster *cluster, const void *object)
{
    enum kind kind = meta_of(object)->kind;

    if (kind == KIND_DEVICE_CLAIM || kind == KIND_DEVICE_CLAIM_TEMPLATE)
        return device_claim_refusal(cluster, object);
    return kind == KIND_CLAIM ? claim_refusal(cluster, object) : quotas_refuse(cluster, object);
}

static void create_object(struct setting *setting, const void *object)
{
    struct cluster *cluster = setting->cluster;
    const struct meta *meta = meta_of(object);
    atom why = meta->namespace ? namespace_refuses_all(cluster, meta->namespace) : NULL;

    if (!why)
        why = refusal_of(cluster, object);
    if (why) {
        admission_refuse(setting, object, why);
        cluster_remove(cluster, object);
    } else {
        cluster_put(cluster, object);
    }
}

/* Those that a quota may count are taken out, to be created one by one in the order that they were read. */
static void create_manifests(struct setting *setting)
{
    struct cluster *cluster = setting->cluster;
    struct pointers waiting = {0};

    MAP_EACH (entry, setting->created.map) {
        const void *object = cluster_current(cluster, entry->value);
        if (!object)
            continue;
        pointers_add(&waiting, value_retain(object));
        enum kind kind = meta_of(object)->kind;
        if (kind != KIND_QUOTA && kind != KIND_LIMIT_RANGE && has_quotas(cluster, meta_of(object)->namespace))
            cluster_remove(cluster, object);
    }
    kept_map_free(&setting->created); /* so that each pod goes as soon as it is replaced */
    quotas_note_unseen(cluster);
    VEC_EACH (item, waiting) {
        const struct meta *meta = meta_of(*item);
        cluster_prefetch(cluster, item, sizeof *item, (size_t)(waiting.items + waiting.count - item));
        if (meta->kind == KIND_POD)
            create_pod(setting, *item);
        else if (meta->kind != KIND_QUOTA)
            create_object(setting, *item);
        if (meta->kind != KIND_QUOTA)
            quotas_warn_of_uncounted(cluster, meta->namespace, &setting->warnings);
        value_release(*item);
        value_sweep();
    }
    pointers_free(&waiting);
}

/* For the pods that the claim controller has not got to, or that were read before their templates. */
static void make_device_claims(struct cluster *cluster)
{
    AUTO(pointers) pods = {0};

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod->shape->device_claims && pod_is_pending(pod) && !pod_refused(pod))
            pointers_add(&pods, pod);
    }
    VEC_SORT(pods, objects_compare);
    VEC_EACH (item, pods) {
        atom why = NULL;
        const struct pod *pod = admit_device_claims(cluster, *item, &why);
        cluster_put(cluster, pod->shape->spec ? admission_mark_pod(pod, why) : pod);
    }
}

void admit_cluster(struct setting *setting)
{
    setting->cluster->unknown_kinds = setting->unknown_kinds;
    add_implied_objects(setting->cluster, &setting->created, &setting->warnings);
    complete_existing(setting->cluster, &setting->warnings);
    create_manifests(setting);
    make_device_claims(setting->cluster);
    budgets_fill_status(setting->cluster);
}
