#include "control/scheduler/finished_members.h"

#include "codec/objects/objects.h"

static void count(struct finished_members *finished, const struct pod *pod, int sign)
{
    if (!pod)
        return;
    gang_index_count(&finished->runtime->cluster->gangs, pod, sign);
    finished->changed(finished->context, pod_gang(pod));
}

static void replace(struct finished_members *finished, atom namespace, atom name, const struct pod *pod)
{
    const struct pod *before = kept_map_get(&finished->pods, namespace, name);

    if (before == pod)
        return;
    count(finished, before, -1);
    kept_map_put(&finished->pods, namespace, name, pod);
    count(finished, pod, 1);
}

static void on_updated(void *context, struct doc *doc)
{
    const struct pod *pod =
        decode_or_stand_in(KIND_POD, doc, &(struct decode_options){.selectors_only = true});

    if (pod)
        replace(context, pod->meta->namespace, pod->meta->name,
                pod_is_finished(pod) && pod_gang(pod) ? pod : NULL);
}

static void on_deleted(void *context, atom namespace, atom name)
{
    replace(context, namespace, name, NULL);
}

void finished_members_follow(struct finished_members *finished)
{
    if (finished->informer)
        return;

    struct informer_options options = {.collection = collection_of(KIND_POD),
                                       .updated = on_updated,
                                       .deleted = on_deleted,
                                       .context = finished};
    options.collection.field_selector = "status.phase!=Pending,status.phase!=Running,status.phase!=Unknown";
    finished->informer = informer_new(finished->runtime->client, &options);
}

void finished_members_free(struct finished_members *finished)
{
    informer_free(finished->informer);
    MAP_EACH (entry, finished->pods.map)
        gang_index_count(&finished->runtime->cluster->gangs, entry->value, -1);
    kept_map_free(&finished->pods);
}
