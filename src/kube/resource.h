/* resource.h: the API paths of objects and their collections. */
#pragma once
#include "model/object.h"

struct api_resource {
    const char *group, *version, *plural; /* the core group is "" */
    bool has_protobuf;                    /* custom resources do not, and groups' numbers differ by version */
};

struct api_resource api_resource_of(enum kind kind);
atom api_version_of(struct api_resource resource); /* "apps/v1" */

/* An escaped path. `namespace`, `name` and `subresource` may each be NULL. */
atom api_path(struct api_resource resource, const char *namespace, const char *name, const char *subresource);

/* The same for an object of the model: object_path(pod, "binding"). */
atom object_path(const void *object, const char *subresource);

/* `path` with one more query parameter, or as it is if `value` is NULL or empty. */
atom path_with_query(const char *path, const char *key, const char *value);

/* What a path is about. Each is NULL if the path has none. */
struct path_subject {
    atom namespace;
    atom resource; /* with any subresource: "pods/binding" */
};

struct path_subject path_subject(const char *path);
