#include "engine/owners.h"

const struct workload *controller_of(const struct cluster *cluster, const void *object)
{
    const struct meta *meta = meta_of(object);
    enum kind kind = controller_kind(meta);

    if (kind < KIND_REPLICATION_CONTROLLER || kind > KIND_JOB)
        return NULL;
    return cluster_get(cluster, kind, meta->namespace, meta->controller->name);
}

/* A Deployment's ReplicaSets are called NAME-HASH. */
static const struct workload *deployment_by_name(const struct cluster *cluster, const struct pod *pod)
{
    atom name = pod->meta->controller->name;
    const char *dash = strrchr(atom_text(name), '-');
    const struct workload *deployment = dash ? cluster_get(cluster, KIND_DEPLOYMENT, pod->meta->namespace,
                                                           atom_from_bytes(name, (size_t)(dash - name)))
                                             : NULL;

    return deployment && selector_matches(deployment->selector, pod->meta->labels) ? deployment : NULL;
}

const struct workload *workload_of(const struct cluster *cluster, const struct pod *pod)
{
    const struct workload *controller = controller_of(cluster, pod);

    if (controller_kind(pod->meta) != KIND_REPLICA_SET)
        return controller;
    if (!controller)
        return deployment_by_name(cluster, pod);

    const struct workload *deployment = controller_of(cluster, controller);
    return deployment ? deployment : controller;
}

const char *workload_kind(const struct cluster *cluster, const struct pod *pod)
{
    const struct workload *workload = workload_of(cluster, pod);

    if (workload)
        return kinds[workload->meta->kind].name;
    return pod->meta->controller ? atom_text(pod->meta->controller->kind) : kinds[KIND_POD].name;
}

atom workload_name(const struct cluster *cluster, const struct pod *pod)
{
    const struct workload *workload = workload_of(cluster, pod);

    if (workload)
        return object_name(workload);
    return pod->meta->controller
               ? atom_format("%s/%s", pod->meta->namespace, atom_text(pod->meta->controller->name))
               : object_name(pod);
}

atom workload_title(const struct cluster *cluster, const struct pod *pod)
{
    return pod->meta->controller
               ? atom_format("%s %s", workload_kind(cluster, pod), workload_name(cluster, pod))
               : NULL;
}

bool pod_belongs_to(const struct cluster *cluster, const struct pod *pod, const struct workload *workload)
{
    return pod->meta->namespace == workload->meta->namespace &&
           (controller_of(cluster, pod) == workload || workload_of(cluster, pod) == workload);
}

bool pod_is_daemon(const struct pod *pod)
{
    return pod->meta->controller && pod->meta->controller->kind == ATOM("DaemonSet");
}

bool pods_are_twins(const struct pod *a, const struct pod *b)
{
    EACH (mount, a->shape->mounts) {
        if (mount->ephemeral_claim)
            return false;
    }
    return a->shape == b->shape && a->meta->labels == b->meta->labels &&
           a->meta->namespace == b->meta->namespace && a->meta->controller == b->meta->controller &&
           a->unreadable == b->unreadable && pod_gang(a) == pod_gang(b) && !a->nominated_node &&
           !b->nominated_node;
}

int64_t workload_ready_pods(struct cluster *cluster, const struct pod *pod)
{
    const struct workload *top = workload_of(cluster, pod);
    const struct selector *selector =
        top && top->selector ? top->selector : selector_from_labels(pod->meta->labels);

    return cluster_count_pods(cluster, query_in_namespace(pod->meta->namespace, selector, POD_READY));
}

bool pod_is_last_ready(struct cluster *cluster, const struct pod *pod)
{
    const struct workload *workload = pod->ready ? workload_of(cluster, pod) : NULL;

    return workload && workload->meta->kind != KIND_JOB && workload->replicas > 1 &&
           workload_ready_pods(cluster, pod) == 1;
}

int32_t host_count_siblings(const struct host *host, const struct pod *pod)
{
    int32_t count = 0;

    for (size_t i = 0; host && i < host->pods.count; i++) {
        const struct meta *meta = meta_of(host->pods.items[i]);

        count += meta->controller == pod->meta->controller && meta->namespace == pod->meta->namespace &&
                 !meta->deletion_s;
    }
    return count;
}
