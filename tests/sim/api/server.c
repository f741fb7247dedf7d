#include "api/server.h"

#include "api/objects.h"
#include "api/pod_verbs.h"
#include "api/target.h"
#include "kube/client.h"

enum { LONGEST_LABEL_VALUE = 63 };

struct visit {
    struct store *store;
    const struct api_request *request;
    struct target target;
    const struct tree *body;
    const struct tree *old; /* the object that the path names */
};

static struct answer not_found(const struct target *target)
{
    return answer_failure(404, "NotFound", "%s \"%s\" not found",
                          target->resource ? target->resource->plural : "resource", atom_text(target->name));
}

static struct answer discover(const struct target *target)
{
    const struct kind_info *machines = resource_at(target->group, "machines");

    if (!machines || (target->version && target->version != atom_from(machines->version)))
        return not_found(target);
    if (target->version)
        return (struct answer){.status = 200,
                               .body =
                                   tree_yaml("{kind: APIResourceList, resources: [{name: "
                                             "machinedeployments}, {name: machinesets}, {name: machines}]}")};
    return (struct answer){.status = 200,
                           .body = tree_yaml("{kind: APIGroup, name: %s, versions: [{version: %s}]}",
                                             machines->group, machines->version)};
}

static struct answer list(const struct visit *visit)
{
    const struct kind_info *resource = visit->target.resource;
    struct pointers items = {0};

    EACH (object, store_list(visit->store, resource->name)) {
        if (target_selects(&visit->target, object))
            pointers_add(&items, tree_put(tree_put(object, "kind", NULL), "apiVersion", NULL));
    }

    const struct tree *body = tree_put(NULL, "items", tree_list(pointers_to_list(&items)));
    body = tree_put(body, "kind", tree_string(atom_format("%sList", resource->name)));
    body = tree_set(body, "metadata.resourceVersion",
                    tree_string(number_text(store_version(visit->store)).text));
    return (struct answer){.status = 200, .body = body};
}

static const char *invalid_field(const struct tree *object)
{
    AUTO(pointers) taints = {0};

    EACH (value, tree_items(object, "metadata.labels")) {
        if (strlen(atom_text(value->text)) > LONGEST_LABEL_VALUE || strpbrk(atom_text(value->text), " /:,="))
            return "metadata.labels";
    }
    EACH (taint, tree_items(object, "spec.taints")) {
        atom identity =
            atom_format("%s:%s", atom_text(tree_text(taint, "key")), atom_text(tree_text(taint, "effect")));
        if (pointers_has(&taints, identity))
            return "spec.taints";
        pointers_add(&taints, identity);
    }
    return name_of(object) ? NULL : "metadata.name";
}

static struct answer save(const struct visit *visit, const struct tree *object, int status)
{
    if (invalid_field(object))
        return answer_failure(422, "Invalid", "%s is invalid", invalid_field(object));
    object = tree_put(object, "kind", tree_string(visit->target.resource->name));
    if (visit->target.namespace)
        object = tree_set(object, "metadata.namespace", tree_string(visit->target.namespace));
    if (!tree_get(visit->target.query, "dryRun"))
        object = store_put(visit->store, visit->request->actor, object);
    return (struct answer){.status = status, .body = object};
}

static struct answer create(const struct visit *visit)
{
    const struct target *target = &visit->target;
    const struct tree *object = visit->body;

    if (store_get(visit->store, target->resource->name, target->namespace, name_of(object)))
        return answer_failure(409, "AlreadyExists", "%s \"%s\" already exists", target->resource->plural,
                              name_of(object));
    if (target->resource == &kinds[KIND_POD])
        object = tree_put(object, "status", tree_yaml("phase: Pending"));
    return save(visit, object, 201);
}

static const struct tree *scale_of(const struct tree *object)
{
    const struct tree *scale = tree_yaml("{apiVersion: autoscaling/v1, kind: Scale}");

    for (const char *const *path =
             CHOICES("metadata.name", "metadata.uid", "metadata.resourceVersion", "spec.replicas");
         *path; path++)
        scale = tree_set(scale, *path, tree_at(object, *path));
    return scale;
}

/* A write to an object leaves its status alone, and one to a subresource all the rest. */
static struct answer replace(const struct visit *visit, const struct tree *wanted)
{
    const struct tree *old = visit->old;
    atom version = tree_text(wanted, "metadata.resourceVersion"), subresource = visit->target.subresource;

    if (version && version != tree_text(old, "metadata.resourceVersion"))
        return answer_failure(409, "Conflict",
                              "%s has been modified; please apply your changes to the latest version",
                              name_of(old));
    if (uid_of(wanted) && uid_of(wanted) != uid_of(old))
        return answer_failure(422, "Invalid", "metadata.uid: field is immutable");
    if (subresource == ATOM("status"))
        return save(visit, tree_put(old, "status", tree_get(wanted, "status")), 200);
    if (!subresource)
        return save(visit, tree_put(wanted, "status", tree_get(old, "status")), 200);

    struct answer answer = save(visit, tree_set(old, "spec.replicas", tree_at(wanted, "spec.replicas")), 200);
    answer.body = scale_of(answer.body);
    return answer;
}

static struct answer put(const struct visit *visit)
{
    if (!visit->old && visit->target.resource != &kinds[KIND_LEASE])
        return not_found(&visit->target);
    if (uid_of(visit->body) && uid_of(visit->body) != uid_of(visit->old))
        return answer_failure(409, "Conflict", "Precondition failed: the UID differs");
    return visit->old ? replace(visit, visit->body) : create(visit);
}

static struct answer patch(const struct visit *visit)
{
    atom type = atom_from(visit->request->content_type);

    if (type != ATOM(CONTENT_MERGE_PATCH) && type != ATOM(CONTENT_STRATEGIC_PATCH))
        return answer_failure(415, "UnsupportedMediaType", "the fake server takes no %s", atom_text(type));
    return replace(visit, tree_merge(visit->old, visit->body, type == ATOM(CONTENT_STRATEGIC_PATCH)));
}

struct answer server_answer(struct store *store, const struct api_request *request)
{
    struct visit visit = {store, request, target_parse(request->path), tree_parse(request->body), NULL};
    const struct target *target = &visit.target;
    atom method = atom_from(request->method);

    if (atom_from(request->path) == ATOM("/version"))
        return (struct answer){.status = 200, .body = tree_yaml("gitVersion: v1.34.3")};
    if (strstr(request->path, "/selfsubjectaccessreviews"))
        return (struct answer){.status = 201, .body = tree_yaml("status: {allowed: true}")};
    if (!target->resource)
        return target->is_discovery ? discover(target) : not_found(target);
    if (target->is_malformed || (!visit.body && *atom_text(request->body)))
        return answer_failure(400, "BadRequest", "cannot read the selectors or the body");
    if (!target->name)
        return method == ATOM("GET") ? list(&visit) : create(&visit);

    visit.old = store_get(store, target->resource->name, target->namespace, target->name);
    if (method == ATOM("PUT"))
        return put(&visit);
    if (atom_from(request->content_type) == ATOM("application/apply-patch+yaml")) /* by its only writer */
        return visit.old ? replace(&visit, visit.body) : create(&visit);
    if (!visit.old)
        return not_found(target);
    if (method == ATOM("GET"))
        return (struct answer){
            .status = 200, .body = target->subresource == ATOM("scale") ? scale_of(visit.old) : visit.old};
    if (method == ATOM("PATCH"))
        return patch(&visit);
    if (method == ATOM("DELETE"))
        return object_delete(store, request->actor, visit.old, visit.body);
    if (target->subresource == ATOM("binding"))
        return pod_bind(store, request->actor, visit.old, visit.body);
    if (target->subresource == ATOM("eviction"))
        return pod_evict(store, request->actor, visit.old, visit.body);
    return answer_failure(405, "MethodNotAllowed", "the fake server cannot %s %s", method, request->path);
}
