#include "control/evacuation/rights.h"

const struct right *right_to_mark(atom node)
{
    return right_to("patch", api_resource_of(KIND_NODE), NULL, NULL, node);
}

const struct right *right_to_evict(const struct pod *pod)
{
    return right_to("create", api_resource_of(KIND_POD), "eviction", pod->meta->namespace, pod->meta->name);
}

static const struct right *right_to_delete(const struct pod *pod)
{
    return right_to("delete", api_resource_of(KIND_POD), NULL, pod->meta->namespace, pod->meta->name);
}

void evacuation_add_rights(struct pointers *rights, const struct cluster *cluster,
                           const struct drain_options *options, atom_list nodes)
{
    EACH (name, nodes) {
        const struct host *host = cluster_host(cluster, name);

        if (!host)
            continue;
        pointers_add(rights, right_to_mark(name));
        VEC_EACH (pod, host->pods) {
            enum fate fate = drain_judge(cluster, options, *pod, &(struct blocker){0});

            if (fate == FATE_MOVES || fate == FATE_DELETED || fate == FATE_RETURNS)
                pointers_add(rights,
                             options->disable_eviction ? right_to_delete(*pod) : right_to_evict(*pod));
        }
    }
}

void evacuation_add_surge_rights(struct pointers *rights, const struct workload *deployment)
{
    const struct meta *meta = deployment->meta;

    pointers_add(rights,
                 right_to("patch", api_resource_of(KIND_DEPLOYMENT), NULL, meta->namespace, meta->name));
    pointers_add(rights, right_to("list", api_resource_of(KIND_POD_AUTOSCALER), NULL, meta->namespace, NULL));
}
