#include "model/machine.h"

atom machine_annotation(const void *object, const char *name)
{
    const struct machine_meta *meta = machine_meta_of(object);

    return meta->annotations ? labels_get(meta->annotations, atom_format("%s/%s", meta->api_group, name))
                             : NULL;
}

bool machine_is_marked(const struct machine *machine)
{
    LIST(label) annotations = machine->meta->annotations;

    if (machine->meta->api_group == CLUSTER_API_GROUP)
        return labels_find(annotations, ATOM("cluster.x-k8s.io/delete-machine")) != NULL;
    return labels_get(annotations, ATOM("machine.openshift.io/delete-machine")) ||
           labels_get(annotations,
                      ATOM("machine.openshift.io/cluster-api-delete-machine")); /* its older name */
}

/* Kubernetes' order: any stable version, then betas, then alphas, each by its numbers. 0 for other names. */
static int64_t version_rank(const char *version)
{
    enum { LIMIT = 1000 };
    char *end;
    long major = *version == 'v' ? strtol(version + 1, &end, 10) : 0, minor = 0;
    int64_t stability = 3;

    if (major <= 0 || major >= LIMIT)
        return 0;
    if (text_starts_with(end, "alpha") || text_starts_with(end, "beta")) {
        stability = *end == 'a' ? 1 : 2;
        minor = strtol(end + strlen(*end == 'a' ? "alpha" : "beta"), &end, 10);
    }
    return *end || minor < 0 || minor >= LIMIT ? 0 : (stability * LIMIT + major) * LIMIT + minor;
}

atom contract_version(LIST(label) labels)
{
    atom versions = labels_get(labels, ATOM("cluster.x-k8s.io/v1beta2")), best = NULL;

    if (!versions)
        versions = labels_get(labels, ATOM("cluster.x-k8s.io/v1beta1"));
    for (const char *at = atom_text(versions); *(at += strspn(at, "_")); at += strcspn(at, "_")) {
        atom version = atom_from_bytes(at, strcspn(at, "_"));
        if (!best || version_rank(version) > version_rank(best))
            best = version;
    }
    return best;
}

static const void *key_of(atom api_group, atom kind, atom namespace, atom name)
{
    return list_from((atom[]){api_group, kind, namespace, name}, 4);
}

void inventory_put(struct inventory *inventory, const void *object)
{
    const struct machine_meta *meta = machine_meta_of(object);
    const void *key = key_of(meta->api_group, meta->kind_name, meta->namespace, meta->name);

    kept_map_put(&inventory->objects, key, NULL, object);
}

void inventory_remove(struct inventory *inventory, atom api_group, atom kind, atom namespace, atom name)
{
    kept_map_put(&inventory->objects, key_of(api_group, kind, namespace, name), NULL, NULL);
}

const void *inventory_get(const struct inventory *inventory, atom api_group, atom kind, atom namespace,
                          atom name)
{
    return kept_map_get(&inventory->objects, key_of(api_group, kind, namespace, name), NULL);
}

static int compare_objects(const void *a, const void *b)
{
    const struct machine_meta *first = machine_meta_of(*(const void *const *)a);
    const struct machine_meta *second = machine_meta_of(*(const void *const *)b);
    int order = atom_compare(first->namespace, second->namespace);

    order = order ? order : atom_compare(first->name, second->name);
    return order ? order : atom_compare(first->api_group, second->api_group);
}

void inventory_list(const struct inventory *inventory, enum machine_kind kind, struct pointers *objects)
{
    MAP_EACH (entry, inventory->objects.map) {
        if (machine_meta_of(entry->value)->kind == kind)
            pointers_add(objects, entry->value);
    }
    VEC_SORT(*objects, compare_objects);
}

void inventory_free(struct inventory *inventory)
{
    kept_map_free(&inventory->objects);
}
