#include "engine/plugins/resource_scores.h"

struct scored_resources scored_resources(const struct attempt *attempt, LIST(resource) weighted,
                                         bool defaults)
{
    struct scored_resources all = {arena_alloc(attempt->arena, list_count(weighted) * sizeof *all.items), 0,
                                   attempt->fits};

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
            (struct scored_resource){column->allocatable,
                                     defaults ? column->scored : column->requested,
                                     (double)asked,
                                     (int32_t)resource->amount,
                                     column,
                                     defaults ? column->scored_share : column->requested_share};
    }
    return all;
}

struct scored_resources scored_resources_on(const struct attempt *attempt, struct scored_resources resources,
                                            struct few_nodes nodes)
{
    VEC_EACH (resource, resources) {
        resource->allocatable = few_nodes_doubles(attempt->arena, nodes, resource->allocatable);
        resource->used = few_nodes_doubles(attempt->arena, nodes, resource->used);
    }
    resources.nodes = few_nodes_lanes(attempt->arena, nodes);
    return resources;
}

static bool roughen(const struct scored_resource *resource, struct bitset nodes, struct rough_resource *rough)
{
    const struct resource_column *column = resource->column;
    double asked = resource->asked / column->smallest * WHOLE_SHARE;

    if (asked > UINT16_MAX || !bitset_is_within(nodes, column->offered))
        return false;
    *rough = (struct rough_resource){resource->used_share, column->smallness, (uint16_t)asked,
                                     (uint16_t)resource->weight};
    return true;
}

bool rough_pair_of(struct scored_resources resources, struct rough_pair *pair)
{
    pair->nodes = resources.nodes;
    return resources.count == 2 && roughen(&resources.items[0], resources.nodes, &pair->first) &&
           roughen(&resources.items[1], resources.nodes, &pair->second);
}
