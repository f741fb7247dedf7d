#include "plan/drain/anticipate.h"

#include "plan/relocate.h"

void drain_anticipate(struct cluster *cluster, atom_list spared_nodes, int64_t now_s)
{
    AUTO(pointers) leaving = {0};

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;

        if (pod->meta->deletion_s && !victim_is_stuck(pod, now_s) && !list_has(spared_nodes, pod->node_name))
            pointers_add(&leaving, pod);
    }
    VEC_EACH (pod, leaving)
        relocate_remove(cluster, *pod);
}
