#include "plan/drain/holds.h"

#include "engine/holds.h"

const struct hold *hold_for_pod(const struct cluster *cluster, const struct pod *placed)
{
    const struct meta *meta = placed->meta;
    const struct owner *controller = meta->controller;

    return hold_intern(
        &(struct hold){.node_name = placed->node_name,
                       .namespace = meta->namespace,
                       .controller_kind = controller ? controller->kind : HOLD_FOR_BARE_POD,
                       .controller_name = controller ? controller->name : meta->name,
                       .pod_name = controller_kind(meta) == KIND_STATEFUL_SET ? meta->name : NULL,
                       .requests = holds_requests_for(cluster, placed),
                       .priority = placed->shape->priority});
}

/* A victim's holds go with those of the evicted pod before it, which set the preemption off. */
static void count_holds(const struct drain *drain, struct map *counts)
{
    atom source = NULL;

    VEC_EACH (move, drain->moves) {
        if (!move->preemptor)
            source = move->pod->node_name;
        if (source && move_destination(move) && move->pod->meta->controller)
            map_add(counts, source, hold_for_pod(drain->cluster, move->replacement), 1);
    }
}

void holds_from_counts(const struct cluster *cluster, const struct map *counts, struct map *holds)
{
    MAP_EACH (entry, *counts) {
        struct hold hold = *(const struct hold *)entry->second;

        hold.count = (int32_t)(intptr_t)entry->value;
        hold.present = holds_count_present(cluster, &hold);
        map_put(holds, entry->first, NULL, list_with(map_get(holds, entry->first, NULL), hold_intern(&hold)));
    }
}

void drain_list_holds(const struct drain *drain, struct map *holds)
{
    AUTO(map) counts = {0};

    count_holds(drain, &counts);
    holds_from_counts(drain->cluster, &counts, holds);
}
