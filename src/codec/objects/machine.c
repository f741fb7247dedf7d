#include "codec/objects/machine.h"

#include "codec/format/format.h"
#include "codec/objects/conditions.h"
#include "codec/objects/resources.h"

static const char *const kind_names[] = {[MACHINE_DEPLOYMENT] = "MachineDeployment",
                                         [MACHINE_SET] = "MachineSet",
                                         [MACHINE_POOL] = "MachinePool",
                                         [MACHINE_SINGLE] = "Machine"};

static atom group_of(const char *api_version)
{
    const char *slash = api_version ? strchr(api_version, '/') : NULL;

    return slash ? atom_from_bytes(api_version, (size_t)(slash - api_version)) : NULL;
}

static enum machine_kind kind_named(const char *name)
{
    enum machine_kind kind = 0;

    while (kind < MACHINE_TEMPLATE && strcmp(kind_names[kind], atom_text(name)) != 0)
        kind++;
    return kind;
}

bool is_machine_kind(const char *api_version, const char *kind)
{
    atom group = group_of(api_version);

    if (kind_named(kind) != MACHINE_TEMPLATE)
        return group == CLUSTER_API_GROUP || group == OPENSHIFT_API_GROUP;
    return group && ((strstr(kind, "Machine") && text_ends_with(kind, "Template")) ||
                     text_ends_with(kind, "MachinePool"));
}

/* Other annotations are often large, and may hold secrets. */
static bool bears_on_scaling(const char *annotation)
{
    atom domain = group_of(annotation);

    return (domain == CLUSTER_API_GROUP && !text_ends_with(annotation, "/conversion-data")) ||
           domain == OPENSHIFT_API_GROUP || domain == ATOM("capacity.cluster-autoscaler.kubernetes.io") ||
           domain == ATOM("berth") || strcmp(annotation, ANNOTATION_REVISION) == 0;
}

static LIST(label) decode_annotations(struct doc *metadata)
{
    struct pointers kept = {0};

    DOC_EACH (entry, field_string_map(metadata, "annotations", 0)) {
        if (bears_on_scaling(entry->key))
            pointers_add(&kept, label_intern(&(struct label){atom_from(entry->key), doc_atom(entry)}));
    }
    return labels_from(&kept);
}

static bool has_condition(struct doc *status, const char *type)
{
    struct doc *newer = field_object(status, "v1beta2", 0); /* as v1beta1 shows them */

    return find_condition(field_objects(status, "conditions", 0), type, "True") ||
           find_condition(field_objects(newer, "conditions", 0), type, "True");
}

static atom authority_in(struct doc *doc, const char *part)
{
    return field_atom(field_object(doc, part, 0), "authoritativeAPI", 0);
}

/* A paused Cluster shows only as the condition, and so does a Cluster API copy that does not count. */
static bool is_paused(struct doc *doc, const struct machine_meta *meta)
{
    atom wanted = authority_in(doc, "spec"), present = authority_in(doc, "status");

    return has_condition(field_object(doc, "status", 0), "Paused") ||
           labels_find(meta->annotations, ATOM("cluster.x-k8s.io/paused")) ||
           (wanted && wanted != AUTHORITY_MACHINE_API) || (present && present != AUTHORITY_MACHINE_API);
}

static const struct machine_meta *decode_meta(struct doc *doc, atom api_group, const char *kind,
                                              atom namespace)
{
    struct doc *metadata = field_object(doc, "metadata", 0);
    struct machine_meta meta = {
        .api_group = api_group,
        .kind = kind_named(kind),
        .kind_name = atom_from(kind),
        .namespace = field_atom(metadata, "namespace", 0),
        .name = field_atom(metadata, "name", 0),
        .uid = field_atom(metadata, "uid", 0),
        .resource_version = field_atom(metadata, "resourceVersion", 0),
        .labels = field_labels(metadata, "labels", 0),
        .annotations = decode_annotations(metadata),
        .generation = field_integer(metadata, "generation", 0, 0, INT64_MAX, 0),
        .created_s = field_time(metadata, "creationTimestamp", 0),
        .deleting = field_time(metadata, "deletionTimestamp", 0) != 0,
    };

    if (!meta.name)
        doc_fail(doc, "metadata.name", "is required");
    if (!meta.namespace)
        meta.namespace = namespace ? namespace : ATOM("default");
    DOC_EACH (owner, field_objects(metadata, "ownerReferences", 0)) {
        enum machine_kind owner_kind = kind_named(field_text(owner, "kind", 0));
        if (owner_kind < meta.kind && owner_kind <= MACHINE_POOL) {
            meta.owner_kind = field_atom(owner, "kind", 0);
            meta.owner_name = field_required_atom(owner, "name", 0);
        }
    }
    meta.paused = meta.kind != MACHINE_TEMPLATE && is_paused(doc, &meta);
    return machine_meta_intern(&meta);
}

static const struct template_reference *decode_reference(struct doc *doc)
{
    const char *api_version = field_text(doc, "apiVersion", 0);
    struct template_reference reference = {.api_group = field_atom(doc, "apiGroup", 0),
                                           .kind = field_atom(doc, "kind", 0),
                                           .name = field_atom(doc, "name", 0)};

    if (!reference.api_group && (reference.api_group = group_of(api_version)))
        reference.version = atom_from(api_version + strlen(reference.api_group) + 1);
    if (!reference.api_group || !reference.kind || !reference.name ||
        kind_named(reference.kind) != MACHINE_TEMPLATE)
        return NULL;
    return template_reference_intern(&reference);
}

/* Cluster API copies only these from a Machine to its node. */
static LIST(label) propagated(LIST(label) labels)
{
    struct pointers kept = {0};

    EACH (label, labels) {
        const char *domain = atom_format(".%s", atom_text(group_of(label->key)));
        if (strcmp(domain, ".node-role.kubernetes.io") == 0 ||
            text_ends_with(domain, ".node-restriction.kubernetes.io") ||
            text_ends_with(domain, ".node.cluster.x-k8s.io"))
            pointers_add(&kept, label);
    }
    return pointers_to_list(&kept);
}

/* Whatever its propagation: Cluster API sets an OnInitialization taint once, and never takes it off. */
static LIST(taint) decode_taints(struct doc *machine_spec)
{
    struct pointers taints = {0};

    DOC_EACH (taint, field_objects(machine_spec, "taints", 0)) {
        pointers_add(&taints, taint_intern(&(struct taint){
                                  .key = field_required_atom(taint, "key", 0),
                                  .value = field_atom(taint, "value", 0),
                                  .effect = 1 + field_choice(taint, "effect", 0, effect_names + 1, -1)}));
    }
    return pointers_to_list(&taints);
}

static bool is_rolling_out(struct doc *status)
{
    int64_t replicas = field_integer(status, "replicas", 0, 0, INT32_MAX, 0);

    return has_condition(status, "RollingOut") ||
           field_integer(status, "updatedReplicas", 0, 0, INT32_MAX, INT32_MAX) < replicas ||
           field_integer(status, "upToDateReplicas", 0, 0, INT32_MAX, INT32_MAX) < replicas;
}

static const struct scalable *decode_scalable(struct doc *doc, const struct machine_meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 0), *template = field_object(spec, "template", 0);
    struct doc *machine_spec = field_object(template, "spec", 0);
    bool openshift = meta->api_group == OPENSHIFT_API_GROUP;
    LIST(label) labels =
        field_labels(field_object(openshift ? machine_spec : template, "metadata", 0), "labels", 0);
    struct scalable scalable = {
        .meta = meta,
        .cluster_name = field_atom(spec, "clusterName", 0),
        .template = decode_reference(field_object(machine_spec, "infrastructureRef", 0)),
        .node_labels = openshift ? labels : propagated(labels),
        .node_taints = decode_taints(machine_spec),
        .provider_ids = field_atoms(spec, "providerIDList", 0),
        .replicas = (int32_t)field_integer(spec, "replicas", 0, 0, GROUP_SIZE_LIMIT, 1),
        .authority = authority_in(doc, "spec"),
        .rollout_paused = field_bool(spec, "paused", 0),
        .rolling_out = meta->kind == MACHINE_DEPLOYMENT && is_rolling_out(field_object(doc, "status", 0)),
    };
    atom present = authority_in(doc, "status");

    scalable.changing_authority =
        present && present != (scalable.authority ? scalable.authority : AUTHORITY_MACHINE_API);
    if (!scalable.cluster_name)
        scalable.cluster_name =
            labels_get(meta->labels, openshift ? ATOM("machine.openshift.io/cluster-api-cluster")
                                               : ATOM("cluster.x-k8s.io/cluster-name"));
    return scalable_intern(&scalable);
}

/* A reason alone counts, since it is enough for OpenShift to delete that machine first. */
static atom decode_failure(struct doc *status)
{
    static const char *const fields[] = {"failureMessage", "errorMessage", "failureReason", "errorReason"};
    struct doc *deprecated = field_object(field_object(status, "deprecated", 0), "v1beta1", 0);

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        atom failure = field_atom(deprecated ? deprecated : status, fields[i], 0);
        if (failure)
            return failure;
    }
    return field_atom(status, "phase", 0) == ATOM("Failed") ? ATOM("its phase is Failed") : NULL;
}

static const struct machine *decode_machine(struct doc *doc, const struct machine_meta *meta)
{
    struct doc *status = field_object(doc, "status", 0);

    return machine_intern(
        &(struct machine){.meta = meta,
                          .provider_id = field_atom(field_object(doc, "spec", 0), "providerID", 0),
                          .node_name = field_atom(field_object(status, "nodeRef", 0), "name", 0),
                          .failure = decode_failure(status)});
}

static const struct machine_template *decode_template(struct doc *doc, const struct machine_meta *meta)
{
    struct doc *status = field_object(doc, "status", 0), *info = field_object(status, "nodeInfo", 0);

    return machine_template_intern(
        &(struct machine_template){.meta = meta,
                                   .capacity = decode_resources(status, "capacity", 0),
                                   .architecture = field_atom(info, "architecture", 0),
                                   .operating_system = field_atom(info, "operatingSystem", 0)});
}

const void *decode_machine_object(const char *api_version, const char *kind, struct doc *doc,
                                  atom default_namespace)
{
    const struct machine_meta *meta = decode_meta(doc, group_of(api_version), kind, default_namespace);
    const void *object;

    if (meta->kind == MACHINE_TEMPLATE)
        object = decode_template(doc, meta);
    else if (meta->kind == MACHINE_SINGLE)
        object = decode_machine(doc, meta);
    else
        object = decode_scalable(doc, meta);
    return doc->document->failed ? NULL : object;
}

static bool add_priorities(const struct doc *entry, struct pointers *priorities, struct error *err)
{
    char *end;
    long number = strtol(entry->key, &end, 10);

    if (end == entry->key || *end || number < INT32_MIN || number > INT32_MAX)
        return error_set(err, "\"%s\" is not a whole number", entry->key);
    if (entry->type != DOC_LIST)
        return error_set(err, "%s is not followed by a list of patterns", entry->key);
    DOC_EACH (pattern, entry) {
        const struct group_priority *priority =
            pattern->text ? group_priority_of(pattern->text, number, err) : NULL;
        if (!priority)
            return pattern->text ? false : error_set(err, "%s has a pattern that is not text", entry->key);
        pointers_add(priorities, priority);
    }
    return true;
}

static bool parse_priorities(const char *text, struct pointers *priorities, struct error *err)
{
    AUTO(document) document = {0};
    const struct doc *top = yaml_parse(&document, text, strlen(text), err);

    if (!top)
        return false;
    if (top->type != DOC_MAP)
        return error_set(err, "must map numbers to lists of patterns");
    DOC_EACH (entry, top) {
        if (!add_priorities(entry, priorities, err))
            return false;
    }
    return true;
}

LIST(group_priority) decode_group_priorities(struct doc *config_map)
{
    const char *text = field_text(field_object(config_map, "data", 0), "priorities", 0);
    AUTO(pointers) priorities = {0};
    struct error err;

    if (parse_priorities(atom_text(text), &priorities, &err))
        return pointers_to_list(&priorities);
    doc_fail(config_map, "data.priorities", "%s", err.text);
    return NULL;
}
