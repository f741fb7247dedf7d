#include "control/roller/jobs.h"

#include "base/buffer.h"

atom jobs_running_on(const struct cluster *cluster, atom_list nodes)
{
    AUTO(pointers) pods = {0};
    AUTO(buffer) names = {0};

    EACH (name, nodes) {
        const struct host *host = cluster_host(cluster, name);

        for (size_t i = 0; host && host->node->ready && i < host->pods.count; i++) {
            const struct pod *pod = host->pods.items[i];
            if (controller_kind(pod->meta) == KIND_JOB && !pod_is_finished(pod) && !pod->meta->deletion_s)
                pointers_add(&pods, pod);
        }
    }
    VEC_SORT(pods, objects_compare);
    for (size_t i = 0; i < pods.count; i++)
        list_name(&names, object_name(pods.items[i]), i, pods.count);
    return atom_from(names.data);
}
