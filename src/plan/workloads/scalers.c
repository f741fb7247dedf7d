#include "plan/workloads/scalers.h"

static int32_t scaled_replicas(const struct replica_scaler *scaler, const struct workload *workload)
{
    const struct workload *running =
        workload->previous && workload->previous->meta->created_s ? workload->previous : NULL;
    bool is_stated = workload->names_replicas || workload->meta->created_s;

    if (!is_stated)
        return scaler->min_replicas;
    if (workload->replicas == 0 && !scaler->wakes_from_zero)
        return 0;

    /* A manifest's lower number lasts only until the autoscaler next sees the load. */
    int32_t wanted = MAX(workload->replicas, running ? running->replicas : 0);
    return MAX(scaler->min_replicas, MIN(wanted, scaler->max_replicas));
}

static void apply(struct cluster *cluster, const struct replica_scaler *scaler)
{
    const struct workload *workload =
        cluster_get(cluster, scaler->target_kind, scaler->meta->namespace, scaler->target_name);

    if (!workload)
        return;

    struct workload scaled = *workload;
    scaled.replicas = scaled_replicas(scaler, workload);
    scaled.previous = workload->previous ? workload->previous : workload;
    if (scaled.replicas != workload->replicas)
        cluster_put(cluster, workload_intern(&scaled));
}

void scalers_set_replicas(struct cluster *cluster)
{
    for (enum kind kind = KIND_POD_AUTOSCALER; kind <= KIND_SCALED_OBJECT; kind++) {
        AUTO(pointers) scalers = {0};
        cluster_list(cluster, kind, &scalers);
        VEC_EACH (item, scalers) {
            const struct replica_scaler *scaler = *item;
            const struct owner *owner = scaler->meta->controller;
            bool is_kedas = owner && owner->kind == ATOM("ScaledObject") &&
                            cluster_get(cluster, KIND_SCALED_OBJECT, scaler->meta->namespace, owner->name);
            if (scaler->target_name && !scaler->meta->deletion_s && !is_kedas)
                apply(cluster, scaler);
        }
    }
}
