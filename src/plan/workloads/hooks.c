#include "plan/workloads/hooks.h"

static atom occasions_of(const struct meta *meta)
{
    return meta->created_s || !meta->annotations ? NULL : labels_get(meta->annotations, ATOM("helm.sh/hook"));
}

static bool names(atom occasions, const char *occasion)
{
    return strcasestr(occasions, occasion) != NULL;
}

enum hook_stage hook_stage_of(const void *object)
{
    const struct meta *meta = meta_of(object);
    atom occasions = meta->kind == KIND_POD || meta->kind == KIND_JOB ? occasions_of(meta) : NULL;

    if (!occasions)
        return HOOK_NONE;
    return names(occasions, "pre-install") || names(occasions, "pre-upgrade") ? HOOK_BEFORE : HOOK_AFTER;
}

/* A release that changes no running workload may still be an upgrade, so the opposite is never known. */
static bool is_upgraded(const struct cluster *cluster, atom namespace)
{
    for (enum kind kind = KIND_STATEFUL_SET; kind <= KIND_DAEMON_SET; kind++) {
        MAP_EACH (entry, cluster->objects[kind]) {
            const struct workload *workload = entry->value;
            if (workload->meta->namespace == namespace && workload->previous &&
                workload->previous->meta->created_s)
                return true;
        }
    }
    return false;
}

void hooks_drop_idle(struct cluster *cluster)
{
    AUTO(pointers) idle = {0};

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        MAP_EACH (entry, cluster->objects[kind]) {
            const struct meta *meta = meta_of(entry->value);
            atom occasions = occasions_of(meta);
            if (occasions && !names(occasions, "-upgrade") &&
                (!names(occasions, "-install") || is_upgraded(cluster, meta->namespace)))
                pointers_add(&idle, entry->value);
        }
    }
    VEC_EACH (hook, idle)
        cluster_remove(cluster, *hook);
}
