#include "control/machines/discovery.h"

#include "kube/resource.h"

#include <ctype.h>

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

atom provider_scope_namespace(const struct provider_scope *scope, const struct machine_resource *resource)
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

atom api_group_path(const char *api_group)
{
    bool is_name = api_group[strspn(api_group, "abcdefghijklmnopqrstuvwxyz0123456789.-")] == '\0' &&
                   isalnum((unsigned char)*api_group);

    return atom_format("/apis/%s", is_name ? api_group : "invalid");
}

atom preferred_version(const struct reply *reply)
{
    return reply->outcome == OUTCOME_OK
               ? atom_from(doc_get_text(doc_get(reply_doc(reply), "preferredVersion"), "version"))
               : NULL;
}

/* OpenShift prefers v1, where it has only other kinds. */
atom machine_resource_version(const struct machine_resource *resource, const struct provider_scope *scope,
                              const struct reply *discovery)
{
    atom preferred = preferred_version(discovery);

    if (preferred && scope->version &&
        (scope->api_group || atom_from(resource->api_group) == CLUSTER_API_GROUP))
        return atom_from(scope->version);
    return preferred && atom_from(resource->api_group) == OPENSHIFT_API_GROUP ? ATOM("v1beta1") : preferred;
}

atom template_path(const struct template_reference *reference, atom version, atom namespace)
{
    AUTO(buffer) plural = {0};

    for (const char *letter = reference->kind; *letter; letter++)
        buffer_add_char(&plural, (char)tolower((unsigned char)*letter));
    buffer_add_char(&plural, 's');
    return api_path((struct api_resource){reference->api_group, version, plural.data, false}, namespace,
                    reference->name, NULL);
}
