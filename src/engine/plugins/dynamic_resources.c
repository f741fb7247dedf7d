/* DynamicResources: berth cannot allocate devices, so a pod that claims any stays pending. */
#include "engine/plugins/plugin.h"

static const char *prefilter(struct attempt *attempt)
{
    if (!attempt->pod->shape->has_resource_claims)
        return NULL;
    return "pod has resourceClaims, and berth does not support dynamic resource allocation";
}

const struct plugin dynamic_resources_plugin = {.prefilter = prefilter};
