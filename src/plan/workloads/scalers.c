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

static const struct workload *target_of(const struct cluster *cluster, const struct replica_scaler *scaler)
{
    return cluster_get(cluster, scaler->target_kind, scaler->meta->namespace, scaler->target_name);
}

static void apply(struct cluster *cluster, const struct replica_scaler *scaler)
{
    const struct workload *workload = target_of(cluster, scaler);

    if (!workload)
        return;

    struct workload scaled = *workload;
    scaled.replicas = scaled_replicas(scaler, workload);
    scaled.previous = workload->previous ? workload->previous : workload;
    if (scaled.replicas != workload->replicas)
        cluster_put(cluster, workload_intern(&scaled));
}

static bool is_in_charge(const struct cluster *cluster, const struct replica_scaler *scaler)
{
    const struct owner *owner = scaler->meta->controller;
    bool is_kedas = owner && owner->kind == ATOM("ScaledObject") &&
                    cluster_get(cluster, KIND_SCALED_OBJECT, scaler->meta->namespace, owner->name);

    return scaler->target_name && !scaler->meta->deletion_s && !is_kedas;
}

void scalers_set_replicas(struct cluster *cluster)
{
    for (enum kind kind = KIND_POD_AUTOSCALER; kind <= KIND_SCALED_OBJECT; kind++) {
        AUTO(pointers) scalers = {0};
        cluster_list(cluster, kind, &scalers);
        VEC_EACH (scaler, scalers) {
            if (is_in_charge(cluster, *scaler))
                apply(cluster, *scaler);
        }
    }
}

/* A HorizontalPodAutoscaler with a minimum takes no replicas to mean that it is switched off. */
static int32_t first_replicas(const struct replica_scaler *scaler)
{
    if (scaler->meta->kind == KIND_POD_AUTOSCALER && scaler->min_replicas > 0)
        return 0;
    return MIN(MAX(scaler->min_replicas, 1), scaler->max_replicas);
}

void scalers_wake(struct cluster *cluster, const struct pointers *idle)
{
    AUTO(map) starts = {0}; /* replicas, by workload */

    for (enum kind kind = KIND_POD_AUTOSCALER; kind <= KIND_SCALED_OBJECT; kind++) {
        MAP_EACH (entry, cluster->objects[kind]) {
            const struct replica_scaler *scaler = entry->value;
            const void *target = is_in_charge(cluster, scaler) ? target_of(cluster, scaler) : NULL;
            if (target && first_replicas(scaler) > (intptr_t)map_get(&starts, target, NULL))
                map_put(&starts, target, NULL, (void *)(intptr_t)first_replicas(scaler));
        }
    }
    VEC_EACH (workload, *idle) {
        struct workload woken = *(const struct workload *)*workload;
        woken.replicas = (int32_t)(intptr_t)map_get(&starts, *workload, NULL);
        cluster_put(cluster, workload_intern(&woken));
    }
}
