#include "plan/scale/axes.h"

static void cover(struct axes *axes, atom resource)
{
    for (size_t d = 0; d < axes->count; d++) {
        if (axes->resources[d] == resource)
            return;
    }
    if (axes->count < PACK_DIMENSIONS)
        axes->resources[axes->count++] = resource;
}

void axes_cover(struct axes *axes, const struct pod *pod)
{
    cover(axes, RESOURCE_PODS);
    EACH (request, pod->shape->requests) {
        if (request->amount > 0)
            cover(axes, request->resource);
    }
}

struct amounts axes_size(const struct axes *axes, const struct pod *pod)
{
    struct amounts size = {0};

    for (size_t d = 0; d < axes->count; d++)
        size.of[d] = (double)pod_amount(pod, axes->resources[d]);
    return size;
}

struct amounts axes_new_room(const struct axes *axes, const struct supply *supply)
{
    struct amounts room = {0};

    for (size_t d = 0; d < axes->count; d++)
        room.of[d] = MAX(0, (double)resources_get(supply->room, axes->resources[d]));
    return room;
}

struct amounts axes_free_room(const struct axes *axes, const struct cluster *cluster, const struct host *host)
{
    struct amounts room = {0};

    for (size_t d = 0; d < axes->count; d++) {
        atom resource = axes->resources[d];
        room.of[d] =
            MAX(0, (double)host_allocatable(host, resource) - (double)host_requested(host, resource) -
                       (double)hold_index_amount(&cluster->holds, host->name, resource, INT32_MIN));
    }
    return room;
}
