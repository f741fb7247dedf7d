#include "engine/plugins/resource_scores.h"

struct scored_resources scored_resources(const struct attempt *attempt, LIST(resource) weighted,
                                         bool defaults)
{
    struct scored_resources all = {arena_alloc(attempt->arena, list_count(weighted) * sizeof *all.items), 0};

    EACH (resource, weighted) {
        const struct pod_request *request = shape_request(attempt->pod->shape, resource->name);
        int64_t asked = 0;
        if (request)
            asked = defaults ? request->scored_incoming : request->amount;
        bool always_counts = resource->name == RESOURCE_CPU || resource->name == RESOURCE_MEMORY ||
                             resource->name == RESOURCE_EPHEMERAL_STORAGE;
        if (asked == 0 && !always_counts)
            continue;
        const struct resource_column *column = nodes_column(&attempt->cluster->nodes, resource->name);
        all.items[all.count++] =
            (struct scored_resource){column->allocatable, defaults ? column->scored : column->requested,
                                     (double)asked, (int32_t)resource->amount};
    }
    return all;
}
