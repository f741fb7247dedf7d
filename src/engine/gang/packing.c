#include "engine/gang/packing.h"

struct profile gang_packing_profile(const struct profile *profile, const struct pod *pod)
{
    struct profile packing = *profile;
    struct pointers resources = {0};

    EACH (request, pod->shape->requests) {
        if (request->amount > 0)
            pointers_add(&resources, resource_intern(&(struct resource){request->resource, 1}));
    }
    packing.enabled[POINT_SCORE] = (struct plugin_list){{PLUGIN_RESOURCES_FIT}, 1};
    packing.weights[PLUGIN_RESOURCES_FIT] = 1;
    packing.fit_strategy = FIT_MOST_ALLOCATED;
    packing.fit_resources = pointers_to_list(&resources);
    return packing;
}
