#include "plan/admission/implied.h"

#include "model/policy.h"
#include "plan/admission/classes.h"
#include "plan/admission/objects.h"

/* Every server has this object, so input without it was not meant to list its kind. */
static bool lists_all(const struct cluster *cluster, enum kind kind, atom built_in)
{
    const void *object = cluster_get(cluster, kind, NULL, built_in);

    return object && (kind != KIND_NAMESPACE || meta_of(object)->uid) && cluster_knows(cluster, kind);
}

static void add_if_absent(struct cluster *cluster, const void *object)
{
    if (meta_of(object)->name && !cluster_current(cluster, object))
        cluster_put(cluster, object);
}

static const struct meta *meta_named(enum kind kind, atom name)
{
    return meta_intern(&(struct meta){.kind = kind, .name = name});
}

/* Where classes are listed, one that is missing has been deleted since its pods were made. */
static void add_classes(struct cluster *cluster)
{
    bool are_listed = lists_all(cluster, KIND_PRIORITY_CLASS, ATOM("system-node-critical"));

    add_if_absent(cluster, built_in_priority_class(ATOM("system-cluster-critical")));
    add_if_absent(cluster, built_in_priority_class(ATOM("system-node-critical")));
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct shape *shape = ((const struct pod *)entry->value)->shape;
        if (!are_listed && shape->has_priority && shape->priority_class)
            add_if_absent(cluster, priority_class_intern(&(struct priority_class){
                                       .meta = meta_named(KIND_PRIORITY_CLASS, shape->priority_class),
                                       .value = shape->priority,
                                       .never_preempts = shape->never_preempts}));
        if (!are_listed && pod_shows_admission(entry->value) && shape->spec->runtime_class)
            add_if_absent(cluster, runtime_class_intern(&(struct runtime_class){
                                       .meta = meta_named(KIND_RUNTIME_CLASS, shape->spec->runtime_class),
                                       .overhead = shape->spec->overhead}));
    }
}

static void add_namespace(struct cluster *cluster, atom name, bool absent)
{
    struct meta meta = {
        .kind = KIND_NAMESPACE, .name = name, .labels = labels_with(NULL, LABEL_NAMESPACE_NAME, name)};

    cluster_put(cluster, namespace_policy_intern(
                             &(struct namespace_policy){.meta = meta_intern(&meta), .absent = absent}));
}

static bool lacks_namespace(const struct cluster *cluster, const void *object)
{
    return meta_of(object)->namespace &&
           !cluster_get(cluster, KIND_NAMESPACE, NULL, meta_of(object)->namespace);
}

/* A dump, which always lacks some kind, may leave out namespaces too. */
static void add_namespaces(struct cluster *cluster, const struct kept_map *created, struct warnings *warnings)
{
    bool are_listed = lists_all(cluster, KIND_NAMESPACE, ATOM("kube-system"));
    bool is_partial = cluster->unknown_kinds & ~DEVICE_KINDS; /* which older snapshots lack */

    for (enum kind kind = KIND_POD; kind <= KIND_JOB; kind++) {
        MAP_EACH (entry, cluster->objects[kind]) {
            const void *object = entry->value;
            if (lacks_namespace(cluster, object) && !(are_listed && is_created(created, object)))
                add_namespace(cluster, meta_of(object)->namespace, false);
        }
    }
    MAP_EACH (entry, created->map) {
        atom name = meta_of(entry->value)->namespace;
        if (!lacks_namespace(cluster, entry->value))
            continue;
        add_namespace(cluster, name, are_listed && !is_partial);
        if (are_listed && is_partial)
            warnings_add(warnings, "namespace %s was not found, and is taken to exist", name);
    }
}

void add_implied_objects(struct cluster *cluster, const struct kept_map *created, struct warnings *warnings)
{
    add_classes(cluster);
    add_namespaces(cluster, created, warnings);
}
