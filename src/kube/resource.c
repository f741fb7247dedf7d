#include "kube/resource.h"

#include "io/http.h"

struct api_resource api_resource_of(enum kind kind)
{
    return (struct api_resource){kinds[kind].group, kinds[kind].version, kinds[kind].plural,
                                 !(KIND_BIT(kind) & (KIND_BIT(KIND_SCALED_OBJECT) | GANG_KINDS))};
}

atom api_version_of(struct api_resource resource)
{
    return *atom_text(resource.group) ? atom_format("%s/%s", resource.group, resource.version)
                                      : atom_from(resource.version);
}

static void add_segment(struct buffer *path, const char *segment)
{
    if (!segment || !*segment)
        return;
    buffer_add_char(path, '/');
    if (strcmp(segment, ".") == 0 || strcmp(segment, "..") == 0) /* a name must not climb the path */
        buffer_add(path, segment[1] ? "%2E%2E" : "%2E");
    else
        url_add_escaped(path, segment);
}

atom api_path(struct api_resource resource, const char *namespace, const char *name, const char *subresource)
{
    AUTO(buffer) path = {0};

    buffer_add(&path, *atom_text(resource.group) ? "/apis" : "/api");
    add_segment(&path, resource.group);
    add_segment(&path, resource.version);
    if (*atom_text(namespace))
        buffer_add(&path, "/namespaces");
    add_segment(&path, namespace);
    add_segment(&path, resource.plural);
    add_segment(&path, name);
    add_segment(&path, subresource);
    return atom_from_bytes(path.data, path.length);
}

atom object_path(const void *object, const char *subresource)
{
    const struct meta *meta = meta_of(object);

    return api_path(api_resource_of(meta->kind), meta->namespace, meta->name, subresource);
}

atom path_with_query(const char *path, const char *key, const char *value)
{
    AUTO(buffer) url = {0};

    buffer_add(&url, path);
    if (*atom_text(value)) {
        buffer_format(&url, "%c%s=", strchr(path, '?') ? '&' : '?', key);
        url_add_escaped(&url, value);
    }
    return atom_from_bytes(url.data, url.length);
}

/* Moves past the next segment of a path, and returns it; or NULL at the end. */
static atom take_segment(const char **path)
{
    if (**path != '/')
        return NULL;

    const char *start = *path + 1;
    *path = start + strcspn(start, "/?");
    return atom_from_bytes(start, (size_t)(*path - start));
}

struct path_subject path_subject(const char *path)
{
    struct path_subject subject = {0};

    if (take_segment(&path) == ATOM("apis"))
        take_segment(&path); /* the group */
    take_segment(&path);     /* the version */
    subject.resource = take_segment(&path);

    atom name = take_segment(&path), next = take_segment(&path);
    if (subject.resource == ATOM("namespaces") && next) {
        subject = (struct path_subject){name, next};
        take_segment(&path);
        next = take_segment(&path);
    }
    if (next)
        subject.resource = atom_format("%s/%s", subject.resource, next);
    return subject;
}
