#include "control/machines/resources.h"

const struct machine_resource machine_resources[MACHINE_RESOURCE_COUNT] = {
    {"cluster.x-k8s.io", "MachineDeployment", "machinedeployments"},
    {"cluster.x-k8s.io", "MachineSet", "machinesets"},
    {"cluster.x-k8s.io", "MachinePool", "machinepools"},
    {"cluster.x-k8s.io", "Machine", "machines"},
    {"machine.openshift.io", "MachineSet", "machinesets"},
    {"machine.openshift.io", "Machine", "machines"},
};

bool provider_scope_has(const struct provider_scope *scope, const struct machine_resource *resource)
{
    return !scope->api_group || strcmp(scope->api_group, resource->api_group) == 0;
}

/* The one namespace that is enough to list it in, or NULL for all. */
static atom namespace_of(const struct provider_scope *scope, const struct machine_resource *resource)
{
    atom namespace = NULL;

    EACH (filter, scope->filters) {
        if (filter->api_group == atom_from(resource->api_group))
            return filter->namespace;
    }
    EACH (filter, scope->filters) {
        if (filter->api_group)
            continue;
        if (!filter->namespace || (namespace && namespace != filter->namespace))
            return NULL;
        namespace = filter->namespace;
    }
    return namespace;
}

struct collection machine_collection(const struct provider_scope *scope,
                                     const struct machine_resource *resource)
{
    bool is_cluster_api = atom_from(resource->api_group) == CLUSTER_API_GROUP;
    struct collection collection = {
        .resource = {resource->api_group, is_cluster_api ? "v1beta2" : "v1beta1", resource->plural, false},
        .namespace = namespace_of(scope, resource),
        .versions = is_cluster_api ? "v1beta2,v1beta1" : "v1beta1"};

    if (scope->version && (scope->api_group || is_cluster_api))
        collection.versions = collection.resource.version = scope->version;
    return collection;
}
