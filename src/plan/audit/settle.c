#include "plan/audit/settle.h"

#include "plan/relocate.h"
#include "plan/simulate/simulate.h"

/* Only a kubelet that answers can finish them. */
static void remove_terminating(const struct auditor *auditor)
{
    VEC_EACH (item, auditor->pods) {
        const struct pod *pod = *item;
        const struct host *host = cluster_host(auditor->cluster, pod->node_name);
        if (pod->meta->deletion_s && host && host->node->ready)
            relocate_remove(auditor->cluster, pod);
    }
}

static void start_manifests(const struct auditor *auditor)
{
    struct setting *setting = auditor->setting;
    const struct random random = setting->random;
    AUTO(map) unapplied = {0};
    AUTO(simulation) simulation = {0};
    struct error err;

    VEC_EACH (workload, auditor->podless) {
        if (!meta_of(*workload)->created_s)
            map_put(&unapplied, *workload, NULL, *workload);
    }
    if (unapplied.count > 0 &&
        !simulate(setting, (struct simulate_options){.among = &unapplied}, &simulation, &err))
        warnings_add(&setting->warnings, "workloads without pods are left out of the losses: %s", err.text);
    setting->random = random;
}

void settle_cluster(const struct auditor *auditor)
{
    if (auditor->cluster->nodes.count == 0)
        return;
    remove_terminating(auditor);
    start_manifests(auditor);
}
