/* resources.h: the machine APIs' resources, and where to list each. */
#pragma once
#include "kube/watch/watch.h"
#include "model/group_annotations.h"

/* Where to look. What is NULL is not narrowed. */
struct provider_scope {
    const char *api_group;
    const char *version; /* of that group, or else of Cluster API */
    LIST(group_filter) filters;
    bool is_elsewhere; /* in a cluster that no mirror follows, and that can be restored by itself */
};

struct machine_resource {
    const char *api_group, *kind, *plural;
};

enum { MACHINE_RESOURCE_COUNT = 6 };

extern const struct machine_resource machine_resources[MACHINE_RESOURCE_COUNT];

bool provider_scope_has(const struct provider_scope *scope, const struct machine_resource *resource);
struct collection machine_collection(const struct provider_scope *scope,
                                     const struct machine_resource *resource);
