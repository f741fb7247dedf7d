#include "plan/drain/holds.h"

#include "engine/holds.h"

/* For no pods yet, so that those of like moves are equal. */
static const struct hold *hold_for(const struct cluster *cluster, const struct move *move)
{
    const struct meta *meta = move->pod->meta;

    return hold_intern(
        &(struct hold){.node_name = move_destination(move),
                       .namespace = meta->namespace,
                       .controller_kind = meta->controller->kind,
                       .controller_name = meta->controller->name,
                       .pod_name = controller_kind(meta) == KIND_STATEFUL_SET ? meta->name : NULL,
                       .requests = holds_requests_for(cluster, move->replacement),
                       .priority = move->replacement->shape->priority});
}

/* A victim's holds go with those of the evicted pod before it, which set the preemption off. */
static void count_holds(const struct drain *drain, struct map *counts)
{
    atom source = NULL;

    VEC_EACH (move, drain->moves) {
        if (!move->preemptor)
            source = move->pod->node_name;
        if (source && move_destination(move) && move->pod->meta->controller)
            map_add(counts, source, hold_for(drain->cluster, move), 1);
    }
}

void drain_list_holds(const struct drain *drain, struct map *holds)
{
    AUTO(map) counts = {0};

    count_holds(drain, &counts);
    MAP_EACH (entry, counts) {
        struct hold hold = *(const struct hold *)entry->second;

        hold.count = (int32_t)(intptr_t)entry->value;
        hold.present = holds_count_present(drain->cluster, &hold);
        map_put(holds, entry->first, NULL, list_with(map_get(holds, entry->first, NULL), hold_intern(&hold)));
    }
}
