#include "plan/admission/admission.h"

#include "engine/budget.h"
#include "engine/plugins/plugins.h"

static bool pod_is_admitted(const struct pod *pod)
{
    return pod->meta->created_s && pod->shape->has_priority;
}

static bool claim_is_admitted(const struct claim *claim)
{
    return claim->meta->created_s || claim->resource_version;
}

static void add_priority_class(struct cluster *cluster, atom name, int32_t value, bool never_preempts)
{
    if (!name || cluster_get(cluster, KIND_PRIORITY_CLASS, NULL, name))
        return;
    const struct meta *meta = meta_intern(&(struct meta){.kind = KIND_PRIORITY_CLASS, .name = name});
    cluster_put(cluster, priority_class_intern(&(struct priority_class){
                             .meta = meta, .value = value, .never_preempts = never_preempts}));
}

static void add_namespace(struct cluster *cluster, atom name)
{
    if (!name || cluster_get(cluster, KIND_NAMESPACE, NULL, name))
        return;
    struct meta meta = {
        .kind = KIND_NAMESPACE, .name = name, .labels = labels_with(NULL, LABEL_NAMESPACE_NAME, name)};
    cluster_put(cluster, object_intern(&(struct object){meta_intern(&meta)}));
}

/* Dumps often lack these, but their pods show what they were. */
static void add_implied_objects(struct cluster *cluster)
{
    add_priority_class(cluster, ATOM("system-cluster-critical"), 2000000000, false);
    add_priority_class(cluster, ATOM("system-node-critical"), 2000001000, false);
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct shape *shape = ((const struct pod *)entry->value)->shape;
        if (shape->has_priority)
            add_priority_class(cluster, shape->priority_class, shape->priority, shape->never_preempts);
    }
    for (enum kind kind = KIND_POD; kind <= KIND_JOB; kind++) {
        MAP_EACH (entry, cluster->objects[kind])
            add_namespace(cluster, meta_of(entry->value)->namespace);
    }
}

static const struct priority_class *default_priority_class(const struct cluster *cluster)
{
    const struct priority_class *lowest = NULL;

    MAP_EACH (entry, cluster->objects[KIND_PRIORITY_CLASS]) {
        const struct priority_class *class = entry->value;
        if (class->is_default && (!lowest || class->value < lowest->value))
            lowest = class;
    }
    return lowest;
}

static void resolve_priority(const struct cluster *cluster, struct shape *shape, struct warnings *warnings)
{
    const struct priority_class *class =
        shape->priority_class ? cluster_get(cluster, KIND_PRIORITY_CLASS, NULL, shape->priority_class)
                              : default_priority_class(cluster);

    if (class) {
        shape->priority_class = class->meta->name;
        shape->priority = class->value;
        shape->never_preempts |= class->never_preempts;
        shape->has_priority = true;
    } else if (shape->priority_class) {
        warnings_add(warnings,
                     "PriorityClass %s was not found, so its pods get priority 0 here; the API server would "
                     "refuse them",
                     shape->priority_class);
    }
}

static const struct selector *with_keys(const struct selector *selector, atom_list keys, enum match match,
                                        LIST(label) labels)
{
    EACH (key, keys) {
        bool mentioned = false;
        EACH (requirement, selector ? selector->requirements : NULL)
            mentioned |= requirement->key == key;
        if (!mentioned)
            selector = selector_with_keys(selector, list_with(NULL, key), match, labels);
    }
    return selector;
}

static LIST(pod_term) merge_label_keys(LIST(pod_term) terms, LIST(label) labels)
{
    struct pointers merged = {0};

    EACH (term, terms) {
        struct pod_term copy = *term;
        copy.selector = with_keys(copy.selector, term->match_label_keys, MATCH_IN, labels);
        copy.selector = with_keys(copy.selector, term->mismatch_label_keys, MATCH_NOT_IN, labels);
        pointers_add(&merged, pod_term_intern(&copy));
    }
    return pointers_to_list(&merged);
}

const struct pod *admit_pod(const struct cluster *cluster, const struct pod *pod, struct warnings *warnings)
{
    struct shape shape = *pod->shape;
    struct pod admitted = *pod;

    if (!shape.has_priority)
        resolve_priority(cluster, &shape, warnings);
    shape.affinity = merge_label_keys(shape.affinity, pod->meta->labels);
    shape.anti_affinity = merge_label_keys(shape.anti_affinity, pod->meta->labels);
    shape.pod_preferences = merge_label_keys(shape.pod_preferences, pod->meta->labels);
    if (memcmp(&shape, pod->shape, sizeof shape) == 0)
        return pod;
    admitted.shape = shape_intern(&shape);
    return pod_intern(&admitted);
}

/* Of several, the newest, and then the first by name. */
static atom default_storage_class(const struct cluster *cluster)
{
    const struct meta *best = NULL;

    MAP_EACH (entry, cluster->objects[KIND_STORAGE_CLASS]) {
        const struct storage_class *class = entry->value;
        if (class->is_default &&
            (!best || class->meta->created_s > best->created_s ||
             (class->meta->created_s == best->created_s && atom_compare(class->meta->name, best->name) < 0)))
            best = class->meta;
    }
    return best ? best->name : NULL;
}

static const struct claim *with_default_class(const struct cluster *cluster, const struct claim *claim)
{
    struct claim copy = *claim;

    if (!claim->has_class)
        copy.class_name = default_storage_class(cluster);
    copy.has_class |= copy.class_name != NULL;
    return claim_intern(&copy);
}

static struct volume provisioned_volume(const struct storage_class *class, const struct claim *claim)
{
    atom name = atom_format("pvc-%s.%s", claim->meta->namespace, claim->meta->name);
    enum disk_type type = provisioner_disk_type(class->provisioner);
    struct disk disk = {.driver = type == DISK_CSI ? class->provisioner : migrated_driver(type),
                        .handle = name,
                        .type = type};

    return (struct volume){.meta = meta_intern(&(struct meta){.kind = KIND_VOLUME, .name = name}),
                           .class_name = claim->class_name,
                           .affinity = class->allowed_topologies,
                           .disk = disk_intern(&disk),
                           .bytes = claim->bytes,
                           .access_modes = claim->access_modes,
                           .block = claim->block};
}

static void bind_at_once(struct cluster *cluster, const struct claim *claim)
{
    const struct storage_class *class = cluster_get(cluster, KIND_STORAGE_CLASS, NULL, claim->class_name);
    AUTO(pointers) suitable = {0};
    struct claim bound = *claim;

    if (claim->volume_name || (class && class->waits_for_consumer))
        return;
    volume_binding_find(&cluster->storage, claim, &suitable);
    if (suitable.count == 0 && !(class && storage_class_provisions(class)))
        return;

    struct volume volume =
        suitable.count > 0 ? *(const struct volume *)suitable.items[0] : provisioned_volume(class, claim);
    volume.available = false;
    volume.claim_namespace = claim->meta->namespace;
    volume.claim_name = claim->meta->name;
    bound.volume_name = volume.meta->name;
    bound.bound = true;
    cluster_put(cluster, volume_intern(&volume));
    cluster_put(cluster, claim_intern(&bound));
}

void admit_new_claim(struct cluster *cluster, const struct claim *claim)
{
    claim = with_default_class(cluster, claim);
    cluster_put(cluster, claim);
    bind_at_once(cluster, claim);
}

void admit_bind_claims(struct cluster *cluster)
{
    AUTO(pointers) claims = {0};

    cluster_list(cluster, KIND_CLAIM, &claims);
    VEC_EACH (item, claims) {
        const struct claim *claim = *item;
        if (!claim_is_admitted(claim) && !claim->has_status)
            bind_at_once(cluster, claim);
    }
}

static void add_ephemeral_claim(struct cluster *cluster, const struct pod *pod, const struct mount *mount)
{
    struct claim claim = *mount->ephemeral_claim;
    struct meta meta = *claim.meta;

    meta.name = pod_claim_name(pod, mount);
    meta.controller = owner_intern(&(struct owner){ATOM("v1"), ATOM("Pod"), pod->meta->name, pod->meta->uid});
    claim.meta = meta_intern(&meta);
    admit_new_claim(cluster, claim_intern(&claim));
}

void admit_ephemeral_claims(struct cluster *cluster, const struct pod *pod)
{
    EACH (mount, pod->shape->mounts) {
        if (mount->ephemeral_claim)
            add_ephemeral_claim(cluster, pod, mount);
    }
}

static void admit_listed_pod(struct cluster *cluster, const struct pod *pod, struct warnings *warnings)
{
    EACH (mount, pod->shape->mounts) {
        if (mount->ephemeral_claim &&
            !cluster_get(cluster, KIND_CLAIM, pod->meta->namespace, pod_claim_name(pod, mount)))
            add_ephemeral_claim(cluster, pod, mount);
    }
    cluster_put(cluster, admit_pod(cluster, pod, warnings));
}

void admit_cluster(struct cluster *cluster, struct warnings *warnings)
{
    const struct map *claims = &cluster->objects[KIND_CLAIM], *pods = &cluster->objects[KIND_POD];

    add_implied_objects(cluster);
    /* Replacing an object keeps its place in the map. */
    for (size_t i = 0; i < claims->count; i++) {
        if (!claim_is_admitted(claims->items[i].value))
            cluster_put(cluster, with_default_class(cluster, claims->items[i].value));
    }
    for (size_t i = 0; i < pods->count; i++) {
        if (!pod_is_admitted(pods->items[i].value))
            admit_listed_pod(cluster, pods->items[i].value, warnings);
        value_sweep();
    }
    budgets_fill_status(cluster);
}

const void *admit_over(const void *earlier, const void *manifest)
{
    enum kind kind = meta_of(manifest)->kind;

    if (earlier && (kind == KIND_DEPLOYMENT || kind == KIND_STATEFUL_SET || kind == KIND_DAEMON_SET))
        return workload_over(earlier, manifest);
    if (!earlier || !meta_of(earlier)->created_s)
        return manifest;

    /* Applying a claim again does not unbind it. */
    bool stays_bound = kind == KIND_CLAIM && !claim_is_admitted(manifest) &&
                       !((const struct claim *)manifest)->volume_name &&
                       ((const struct claim *)earlier)->bound;
    return stays_bound ? earlier : manifest;
}
