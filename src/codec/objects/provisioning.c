#include "codec/objects/provisioning.h"

#include "codec/objects/meta.h"
#include "codec/objects/pod.h"
#include "codec/objects/resources.h"

enum { POD_SET_LIMIT = 32, CONDITION_LIMIT = 64 };

static const struct meta *decode_namespaced_meta(struct doc *doc, atom default_namespace)
{
    struct meta meta = *decode_meta(doc, KIND_POD, default_namespace);

    meta.kind = KIND_COUNT;
    return meta_intern(&meta);
}

static LIST(resource) decode_pod_sets(struct doc *spec)
{
    struct doc *sets = field_objects(spec, "podSets", 0);
    struct pointers found = {0};

    DOC_EACH (set, sets)
        pointers_add(&found, resource_intern(&(struct resource){
                                 field_atom(field_object(set, "podTemplateRef", 0), "name", 0),
                                 field_integer(set, "count", 0, 0, INT32_MAX, 0)}));
    if (found.count > POD_SET_LIMIT)
        doc_fail(sets, NULL, "has more than %d items", POD_SET_LIMIT);
    return pointers_to_list(&found);
}

static LIST(request_condition) decode_conditions(struct doc *status)
{
    struct doc *conditions = field_objects(status, "conditions", 0);
    struct pointers found = {0};

    DOC_EACH (condition, conditions)
        pointers_add(&found,
                     request_condition_intern(&(struct request_condition){
                         .type = field_required_atom(condition, "type", 0),
                         .status = field_required_atom(condition, "status", 0),
                         .reason = field_atom(condition, "reason", 0),
                         .message = field_atom(condition, "message", 0),
                         .changed_s = field_time(condition, "lastTransitionTime", 0),
                         .generation = field_integer(condition, "observedGeneration", 0, 0, INT64_MAX, 0)}));
    if (found.count > CONDITION_LIMIT)
        doc_fail(conditions, NULL, "has more than %d items", CONDITION_LIMIT);
    return pointers_to_list(&found);
}

static enum provisioning_class class_named(atom name)
{
    if (name == ATOM("check-capacity." PROVISIONING_API_GROUP))
        return CLASS_CHECK_CAPACITY;
    return name == ATOM("best-effort-atomic-scale-up." PROVISIONING_API_GROUP) ? CLASS_ATOMIC_SCALE_UP
                                                                               : CLASS_FOREIGN;
}

static bool keep(struct kept_map *kept, const struct doc *doc, const struct meta *meta, const void *object)
{
    kept_map_put(kept, meta->namespace, meta->name, doc->document->failed ? NULL : object);
    return !doc->document->failed;
}

bool provisioning_read_request(struct provisioning *provisioning, struct doc *doc, atom default_namespace)
{
    struct doc *metadata = field_object(doc, "metadata", 0), *spec = field_object(doc, "spec", 0);
    LIST(label) parameters = field_labels(spec, "parameters", 0);
    const struct provisioning_request request = {
        .meta = decode_namespaced_meta(doc, default_namespace),
        .resource_version = field_atom(metadata, "resourceVersion", 0),
        .instance = labels_get(parameters, ATOM("processorInstance")),
        .pod_sets = decode_pod_sets(spec),
        .conditions = decode_conditions(field_object(doc, "status", 0)),
        .generation = field_integer(metadata, "generation", 0, 0, INT64_MAX, 0),
        .class = class_named(field_atom(spec, "provisioningClassName", 0)),
        .no_retry = labels_get(parameters, ATOM("noRetry")) == ATOM("true")};

    return keep(&provisioning->requests, doc, request.meta, provisioning_request_intern(&request));
}

static const struct owner *decode_scalable(struct doc *reference)
{
    atom group = field_atom(reference, "apiGroup", 0);

    if (!reference)
        return NULL;
    return owner_intern(&(struct owner){.api_version = group ? atom_format("%s/v1", group) : ATOM("v1"),
                                        .kind = field_required_atom(reference, "kind", 0),
                                        .name = field_required_atom(reference, "name", 0)});
}

bool provisioning_read_buffer(struct provisioning *provisioning, struct doc *doc, atom default_namespace)
{
    struct doc *metadata = field_object(doc, "metadata", 0), *spec = field_object(doc, "spec", 0),
               *status = field_object(doc, "status", 0);
    atom strategy = field_atom(spec, "provisioningStrategy", 0);
    const struct capacity_buffer buffer = {
        .meta = decode_namespaced_meta(doc, default_namespace),
        .resource_version = field_atom(metadata, "resourceVersion", 0),
        .strategy = strategy ? strategy : BUFFER_ACTIVE_STRATEGY,
        .template_name = field_atom(field_object(spec, "podTemplateRef", 0), "name", 0),
        .scalable = decode_scalable(field_object(spec, "scalableRef", 0)),
        .limits = decode_resources(spec, "limits", 0),
        .conditions = decode_conditions(status),
        .generation = field_integer(metadata, "generation", 0, 0, INT64_MAX, 0),
        .replicas = (int32_t)field_integer(spec, "replicas", 0, 0, INT32_MAX, -1),
        .percent = (int32_t)field_integer(spec, "percentage", 0, 0, INT32_MAX, -1),
        .reported_replicas = (int32_t)field_integer(status, "replicas", 0, 0, INT32_MAX, -1)};

    return keep(&provisioning->buffers, doc, buffer.meta, capacity_buffer_intern(&buffer));
}

bool provisioning_read_template(struct provisioning *provisioning, struct doc *doc, atom default_namespace)
{
    const struct meta *meta = decode_namespaced_meta(doc, default_namespace);
    struct doc *template = field_object(doc, "template", 0);

    if (!template)
        doc_fail(doc, "template", "is required");
    return keep(&provisioning->templates, doc, meta,
                template ? decode_pod(template, decode_template_meta(field_object(template, "metadata", 0),
                                                                     KIND_POD, meta->namespace))
                         : NULL);
}

/* Leaves the status open. */
static void begin_status(struct json *json, atom resource_version, LIST(request_condition) conditions)
{
    json_begin_object(json, NULL);
    json_begin_object(json, "metadata");
    json_string(json, "resourceVersion", resource_version);
    json_end_object(json);
    json_begin_object(json, "status");
    json_begin_array(json, "conditions");
    EACH (condition, conditions) {
        json_begin_object(json, NULL);
        json_string(json, "type", condition->type);
        json_string(json, "status", condition->status);
        json_string(json, "reason", atom_text(condition->reason));
        json_string(json, "message", atom_text(condition->message));
        json_string(json, "lastTransitionTime", time_text(condition->changed_s).text);
        if (condition->generation)
            json_integer(json, "observedGeneration", condition->generation);
        json_end_object(json);
    }
    json_end_array(json);
}

void encode_request_status(const struct provisioning_request *request, struct buffer *out)
{
    struct json json = {.out = out};

    begin_status(&json, request->resource_version, request->conditions);
    json_end_object(&json);
    json_end_object(&json);
}

void encode_buffer_status(const struct capacity_buffer *buffer, struct buffer *out)
{
    struct json json = {.out = out};

    begin_status(&json, buffer->resource_version, buffer->conditions);
    json_integer(&json, "replicas", buffer->reported_replicas);
    json_string(&json, "provisioningStrategy", buffer->strategy);
    if (buffer->template_name) {
        json_begin_object(&json, "podTemplateRef");
        json_string(&json, "name", buffer->template_name);
        json_end_object(&json);
    } else {
        json_string(&json, "podTemplateRef", NULL);
    }
    json_end_object(&json);
    json_end_object(&json);
}
