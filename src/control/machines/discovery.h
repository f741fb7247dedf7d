/* discovery.h: what following the machine APIs and reading them once have in common. */
#pragma once
#include "kube/client.h"
#include "model/group_annotations.h"

/* Where to look. What is NULL is not narrowed. */
struct provider_scope {
    const char *api_group;
    const char *version; /* of that group, or else of Cluster API */
    LIST(group_filter) filters;
};

struct machine_resource {
    const char *api_group, *kind, *plural;
};

enum { MACHINE_RESOURCE_COUNT = 6 };

extern const struct machine_resource machine_resources[MACHINE_RESOURCE_COUNT];

bool provider_scope_has(const struct provider_scope *scope, const struct machine_resource *resource);

/* The one namespace that is enough to list it in, or NULL for all. */
atom provider_scope_namespace(const struct provider_scope *scope, const struct machine_resource *resource);

/* The path that says which version of an API group the server prefers, and its answer, or NULL. */
atom api_group_path(const char *api_group);
atom preferred_version(const struct reply *reply);

atom template_path(const struct template_reference *reference, atom version, atom namespace);

/* The version in which to ask for a resource, from the answer about its API group. NULL if that is absent. */
atom machine_resource_version(const struct machine_resource *resource, const struct provider_scope *scope,
                              const struct reply *discovery);
