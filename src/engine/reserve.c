#include "engine/reserve.h"

#include "engine/plugins/plugins.h"

void takings_free(struct takings *takings)
{
    VEC_FREE(*takings);
}

bool reserve_choose(struct cluster *cluster, const struct placement *placement, struct takings *takings,
                    struct error *err)
{
    const struct plugin_list *enabled = &placement->profile->enabled[POINT_RESERVE];
    AUTO(pointers) objects = {0};

    for (size_t i = 0; i < enabled->count; i++) {
        const struct plugin *plugin = plugins[enabled->ids[i]];
        atom refusal = plugin->reserve ? plugin->reserve(cluster, placement->profile, placement->pod,
                                                         placement->host, &objects)
                                       : NULL;
        if (refusal)
            return error_set(err, "running Reserve plugin \"%s\": %s", plugin_infos[enabled->ids[i]].name,
                             refusal);
    }
    VEC_EACH (object, objects)
        VEC_PUSH(*takings, (struct taking){cluster_current(cluster, *object), *object});
    return true;
}

bool reserve_take(struct cluster *cluster, const struct placement *placements, size_t count,
                  struct takings *takings, struct error *err)
{
    ASSERT(takings->count == 0);
    for (const struct placement *placement = placements; placement < placements + count; placement++) {
        size_t taken = takings->count;
        if (!reserve_choose(cluster, placement, takings, err)) {
            reserve_give_back(cluster, takings);
            return error_wrap(err, "pod %s", object_name(placement->pod));
        }
        VEC_PUSH(*takings, (struct taking){cluster_current(cluster, placement->pod),
                                           pod_on_node(placement->pod, placement->host->name)});
        for (; taken < takings->count; taken++)
            cluster_put(cluster, takings->items[taken].after);
    }
    return true;
}

void reserve_give_back(struct cluster *cluster, struct takings *takings)
{
    while (takings->count > 0) {
        struct taking taking = takings->items[--takings->count];
        if (cluster_current(cluster, taking.after) != taking.after)
            continue;
        if (taking.before)
            cluster_put(cluster, taking.before);
        else
            cluster_remove(cluster, taking.after);
    }
}
