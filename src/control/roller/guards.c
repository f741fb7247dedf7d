#include "control/roller/guards.h"

LIST(pod) guards_ready_on(const struct cluster *cluster, atom_list nodes)
{
    struct pointers guards = {0};

    EACH (name, nodes) {
        const struct host *host = cluster_host(cluster, name);
        for (size_t i = 0; host && i < host->pods.count; i++) {
            if (pod_is_guard(host->pods.items[i]) && pod_state(host->pods.items[i]) == POD_READY)
                pointers_add(&guards, host->pods.items[i]);
        }
    }
    return pointers_to_list(&guards);
}

enum progress guards_await(const struct cluster *cluster, LIST(pod) guards, struct error *err)
{
    EACH (guard, guards) {
        const struct host *host = cluster_host(cluster, guard->node_name);
        const struct pod *now = cluster_current(cluster, guard);

        if (host && !host->node->cordoned && !(now && pod_state(now) == POD_READY))
            return progress_wait(err, "guard pod %s to be back and Ready", object_name(guard));
    }
    return PROGRESS_DONE;
}
