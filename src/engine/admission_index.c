#include "engine/admission_index.h"

static bool is_best_effort(const struct pod_spec *spec)
{
    const atom counted[] = {RESOURCE_CPU, RESOURCE_MEMORY};

    for (size_t i = 0; i < COUNT_OF(counted); i++) {
        if (resources_get(spec->requests, counted[i]) || resources_get(spec->limits, counted[i]))
            return false;
        EACH (container, spec->containers) {
            if (resources_get(container->requests, counted[i]) ||
                resources_get(container->limits, counted[i]))
                return false;
        }
    }
    return true;
}

static bool crosses_namespaces(LIST(pod_term) terms)
{
    EACH (term, terms) {
        if (term->namespaces || term->namespace_selector)
            return true;
    }
    return false;
}

static void add_scope(struct pointers *scopes, atom name, atom value)
{
    pointers_add(scopes, label_intern(&(struct label){name, value}));
}

LIST(label) pod_scopes(const struct shape *shape)
{
    struct pointers scopes = {0};

    add_scope(&scopes, is_best_effort(shape->spec) ? ATOM("BestEffort") : ATOM("NotBestEffort"), NULL);
    add_scope(&scopes, shape->spec->has_deadline ? ATOM("Terminating") : ATOM("NotTerminating"), NULL);
    if (shape->priority_class)
        add_scope(&scopes, ATOM("PriorityClass"), shape->priority_class);
    if (crosses_namespaces(shape->affinity) || crosses_namespaces(shape->anti_affinity) ||
        crosses_namespaces(shape->pod_preferences))
        add_scope(&scopes, ATOM("CrossNamespacePodAffinity"), NULL);
    return labels_from(&scopes);
}

/* A sum of zero goes, because nothing keeps its name alive. */
static void add_to_sum(struct quantities *sums, atom resource, nanos change)
{
    if (change == 0)
        return;
    if (!quantities_find(sums, resource))
        quantities_raise(sums, resource, 0);

    size_t at = (size_t)(quantities_find(sums, resource) - sums->items);
    if ((sums->items[at].value += change) == 0)
        VEC_SWAP_OUT(*sums, at);
}

static void charge(struct admission_index *index, const struct pod *pod, int sign)
{
    if (!index->charges || !pod || !pod->shape->spec || pod->shape->spec->refused)
        return;

    atom namespace = pod->meta->namespace;
    LIST(label) scopes = pod_scopes(pod->shape);
    struct charged_pods *charged = map_get(&index->by_scopes, namespace, scopes);
    if (!charged) {
        charged = NEW(charged_pods);
        charged->scopes = value_retain(scopes);
        map_put(&index->by_scopes, namespace, scopes, charged);
        multimap_put(&index->charged, namespace, NULL, charged);
    }
    if (!pod_is_finished(pod)) {
        charged->unfinished += sign;
        EACH (request, pod->shape->requests) {
            add_to_sum(&charged->requests, request->resource, (nanos)request->amount * sign);
            add_to_sum(&charged->limits, request->resource, (nanos)request->limit * sign);
        }
    }
    if ((charged->count += sign) > 0)
        return;
    map_remove(&index->by_scopes, namespace, scopes);
    multimap_remove(&index->charged, namespace, NULL, charged);
    quantities_free(&charged->requests);
    quantities_free(&charged->limits);
    value_release(scopes);
    free(charged);
}

/* Its controller's kind and name, without the hash that tells a Deployment's ReplicaSets apart. */
static const struct label *family_of(const struct pod *pod)
{
    const struct owner *owner = pod->meta->controller;
    atom hash = labels_get(pod->meta->labels, ATOM("pod-template-hash")), name = owner->name;
    const char *dash = strrchr(atom_text(name), '-');

    if (hash && dash && strcmp(dash + 1, hash) == 0)
        name = atom_from_bytes(name, (size_t)(dash - name));
    return label_intern(&(struct label){owner->kind, name});
}

const struct pod *admission_index_witness(const struct admission_index *index, const struct pod *pod)
{
    return pod->meta->controller ? kept_map_get(&index->witnesses, pod->meta->namespace, family_of(pod))
                                 : NULL;
}

static void note_witness(struct admission_index *index, const struct pod *pod)
{
    if (!pod || !pod->meta->controller || !pod_shows_admission(pod))
        return;

    const struct pod *known = admission_index_witness(index, pod);
    int order = known ? COMPARE(pod->meta->created_s, known->meta->created_s) : 1;
    if (order > 0 || (order == 0 && atom_compare(pod->meta->name, known->meta->name) > 0))
        kept_map_put(&index->witnesses, pod->meta->namespace, family_of(pod), pod);
}

static void replace_pod(struct admission_index *index, const struct pod *before, const struct pod *after)
{
    if (before && after && before->shape == after->shape && before->meta == after->meta &&
        before->phase == after->phase)
        return;
    charge(index, after, 1);
    charge(index, before, -1);
    note_witness(index, after);
}

static bool is_policy(enum kind kind)
{
    return kind == KIND_LIMIT_RANGE || kind == KIND_QUOTA;
}

static void file_object(struct admission_index *index, const void *object, int sign)
{
    const struct meta *meta = object ? meta_of(object) : NULL;

    if (meta && meta->namespace && (index->charges || is_policy(meta->kind)))
        multimap_change(&index->objects, meta->namespace, &kinds[meta->kind], object, sign);
}

static void start_charging(struct admission_index *index, const struct map *objects)
{
    index->charges = true;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        MAP_EACH (entry, objects[kind]) {
            if (kind == KIND_POD)
                charge(index, entry->value, 1);
            else
                file_object(index, entry->value, 1);
        }
    }
}

void admission_index_replace(struct admission_index *index, const struct map *objects, const void *before,
                             const void *after)
{
    enum kind kind = meta_of(after ? after : before)->kind;

    if (kind == KIND_POD) {
        replace_pod(index, before, after);
        return;
    }
    file_object(index, before, -1);
    file_object(index, after, 1);
    if (kind == KIND_QUOTA && !index->charges)
        start_charging(index, objects);
}

void admission_index_policies(const struct admission_index *index, atom namespace, enum kind kind,
                              struct pointers *found)
{
    MAP_EACH (entry, *multimap_get(&index->objects, namespace, &kinds[kind]))
        pointers_add(found, entry->value);
    VEC_SORT(*found, objects_compare);
}

void admission_index_expire(struct admission_index *index, const struct map *pods)
{
    bool lost_any = false;

    for (size_t i = index->witnesses.map.count; i-- > 0;) {
        struct map_entry entry = index->witnesses.map.items[i];
        if (map_get(pods, entry.first, meta_of(entry.value)->name))
            continue;
        kept_map_put(&index->witnesses, entry.first, entry.second, NULL);
        lost_any = true;
    }
    for (size_t i = 0; lost_any && i < pods->count; i++)
        note_witness(index, pods->items[i].value);
}

void admission_index_free(struct admission_index *index)
{
    ASSERT(index->by_scopes.count == 0);
    multimap_free(&index->objects);
    multimap_free(&index->charged);
    map_free(&index->by_scopes);
    kept_map_free(&index->witnesses);
}
