#include "plan/release/contents.h"
#include "plan/workloads/workloads.h"

void release_begin(struct release *release, const char *source, const struct setting *setting)
{
    const struct cluster *cluster = setting->cluster;

    release->source = source;
    release->random = setting->random;
    release->before = cluster_new();
    release->before->features = cluster->features;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        MAP_EACH (entry, cluster->objects[kind])
            cluster_put(release->before, entry->value);
    }
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        if (pod_is_pending(entry->value))
            kept_map_put(&release->waiting, entry->first, entry->second, entry->value);
    }
}

static atom kind_of(const void *object)
{
    return kind_title(meta_of(object)->kind);
}

static bool is_withdrawn(enum kind kind, const char *api_version)
{
    const char *slash = strrchr(api_version, '/'), *version = slash ? slash + 1 : api_version;

    if (kind == KIND_POD_GROUP) /* each release has had a version of its own */
        return false;
    return (strstr(version, "alpha") || strstr(version, "beta")) && strcmp(version, kinds[kind].version) != 0;
}

static void doubt(struct release *release, const void *manifest, atom why)
{
    kept_map_put(&release->unjudged, kind_of(manifest), object_name(manifest), why);
}

/* Applying a pod that runs does not start it again, though Helm does so with a hook. */
static bool add_pod(struct release *release, const struct pod *pod)
{
    const struct pod *earlier = cluster_current(release->before, pod);
    bool runs = earlier && earlier->node_name && !pod_is_finished(earlier) && !earlier->meta->deletion_s &&
                !hook_stage_of(pod);

    if (runs && (earlier->shape->requests != pod->shape->requests ||
                 earlier->shape->node_selector != pod->shape->node_selector))
        doubt(release, pod,
              ATOM("It runs already, with other requests or on other terms, and the API server refuses most "
                   "changes to a pod."));
    else if (!runs && pod->node_name)
        doubt(release, pod,
              ATOM("It names its node, so no scheduler sees it, and only that kubelet can say whether it "
                   "fits."));
    return !runs;
}

bool release_add(struct release *release, const void *manifest, const char *api_version)
{
    kept_map_put(&release->manifests, kind_of(manifest), object_name(manifest), manifest);
    if (is_withdrawn(meta_of(manifest)->kind, api_version))
        doubt(release, manifest,
              atom_format("It is written in %.100s, which only old API servers take.", api_version));
    return meta_of(manifest)->kind != KIND_POD || add_pod(release, manifest);
}

void release_add_foreign(struct release *release, const char *api_version, const char *kind, atom name)
{
    if (strcmp(kind, "CronJob") == 0 && strcmp(api_version, "batch/v1") == 0)
        kept_map_add(&release->cron_jobs, name);
    else
        kept_map_put(
            &release->unjudged, atom_from(kind), name,
            atom_format("It looks like a workload, but berth does not know what pods a %.100s %.100s makes.",
                        api_version, kind));
}

void release_wake(const struct release *release, struct cluster *cluster)
{
    AUTO(pointers) idle = {0};

    MAP_EACH (entry, release->manifests.map) {
        enum kind kind = meta_of(entry->value)->kind;
        if (kind < KIND_REPLICATION_CONTROLLER || kind > KIND_DEPLOYMENT)
            continue;
        const struct workload *workload = cluster_current(cluster, entry->value);
        if (workload && workload->replicas == 0 &&
            (!workload->meta->created_s || workload->change != TEMPLATE_SAME))
            pointers_add(&idle, workload);
    }
    scalers_wake(cluster, &idle);
}

bool release_has(const struct release *release, const void *object)
{
    return kept_map_get(&release->manifests, kind_of(object), object_name(object)) != NULL;
}

void release_free(struct release *release)
{
    cluster_free(release->before);
    kept_map_free(&release->waiting);
    kept_map_free(&release->manifests);
    kept_map_free(&release->unjudged);
    kept_map_free(&release->cron_jobs);
}
