#include "plan/simulate/lingering.h"

#include "engine/owners.h"
#include "plan/relocate.h"
#include "plan/simulate/remains.h"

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
    const struct pod *pod = deletion->pod;

    if (lingering->waves_left > 0 && pod->node_name && !is_awaited(cluster, deletion))
        pointers_add(&lingering->pods,
                     value_retain(remains_put(cluster, pod, deletion->claims, now_s + pod->shape->grace_s)));
}

bool lingering_end(struct lingering *lingering, struct cluster *cluster)
{
    if (lingering->pods.count == 0)
        return false;
    VEC_EACH (pod, lingering->pods)
        relocate_remove(cluster, *pod);
    pointers_release(&lingering->pods);
    lingering->waves_left--;
    return true;
}

void lingering_free(struct lingering *lingering)
{
    pointers_release(&lingering->pods);
}
