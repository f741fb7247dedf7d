#include "plan/simulate/lingering.h"

#include "engine/owners.h"

static bool is_awaited(const struct cluster *cluster, const struct deletion *deletion)
{
    const struct workload *workload = workload_of(cluster, deletion->pod);

    if (!workload || deletion->cause != DELETION_REVISED)
        return false;
    if (workload->meta->kind == KIND_DAEMON_SET)
        return workload->strategy.max_surge.number == 0;
    return workload->meta->kind == KIND_STATEFUL_SET || workload->strategy.type == STRATEGY_RECREATE;
}

void lingering_add(struct lingering *lingering, struct cluster *cluster, const struct deletion *deletion,
                   int64_t now_s)
{
    struct pod copy = *deletion->pod;
    struct meta meta = *copy.meta;

    if (lingering->waves_left == 0 || !copy.node_name || is_awaited(cluster, deletion))
        return;
    meta.name = atom_format("%s (terminating)", meta.name); /* a new pod may have taken its name */
    meta.deletion_grace_s = copy.shape->grace_s;
    meta.deletion_s = now_s + meta.deletion_grace_s;
    copy.meta = meta_intern(&meta);

    const struct pod *pod = pod_intern(&copy);
    cluster_put(cluster, pod);
    pointers_add(&lingering->pods, value_retain(pod));
}

bool lingering_end(struct lingering *lingering, struct cluster *cluster)
{
    if (lingering->pods.count == 0)
        return false;
    VEC_EACH (pod, lingering->pods)
        cluster_remove(cluster, *pod);
    pointers_release(&lingering->pods);
    lingering->waves_left--;
    return true;
}

void lingering_free(struct lingering *lingering)
{
    pointers_release(&lingering->pods);
}
