#include "control/scheduler/claim_bodies.h"

enum { CLAIM_METADATA = 1, CLAIM_SPEC = 2, CLAIM_STATUS = 3 };
enum { METADATA_FINALIZERS = 14, METADATA_MANAGED_FIELDS = 17 };
enum { STATUS_ALLOCATION = 1, STATUS_RESERVED_FOR = 2 };

static void add_texts(struct buffer *out, uint32_t number, atom_list texts)
{
    EACH (text, texts)
        wire_add_bytes(out, number, bytes_from(text));
}

static void add_requirements(struct buffer *out, uint32_t number, LIST(requirement) requirements)
{
    EACH (requirement, requirements) {
        size_t start = out->length;
        wire_add_text(out, 1, requirement->key);
        wire_add_text(out, 2, match_names[requirement->match]);
        add_texts(out, 3, requirement->values);
        wire_nest(out, start, number);
    }
}

static void add_node_selector(struct buffer *out, const struct node_selector *selector)
{
    size_t start = out->length;

    EACH (term, selector->any_of) {
        size_t term_start = out->length;
        add_requirements(out, 1, term->labels);
        add_requirements(out, 2, term->names);
        wire_nest(out, term_start, 1);
    }
    wire_nest(out, start, 3);
}

static void add_toleration(struct buffer *out, const struct device_toleration *toleration)
{
    size_t start = out->length;

    wire_add_text(out, 1, toleration->key);
    wire_add_text(out, 2, toleration->any_value ? "Exists" : "Equal");
    wire_add_text(out, 3, toleration->value);
    wire_add_text(out, 4, toleration->effect);
    if (toleration->has_seconds)
        wire_add_integer(out, 5, toleration->seconds);
    wire_nest(out, start, 6);
}

static void add_consumed(struct buffer *out, const struct device_capacity *capacity)
{
    size_t start = out->length;

    wire_add_text(out, 1, capacity->amount->text);
    wire_nest(out, start, 2);
    wire_add_text(out, 1, capacity->name);
    wire_nest(out, start, 10);
}

static void add_result(struct buffer *out, const struct device_result *result)
{
    size_t start = out->length;

    wire_add_text(out, 1, result->request);
    wire_add_text(out, 2, result->device->driver);
    wire_add_text(out, 3, result->device->pool);
    wire_add_text(out, 4, result->device->name);
    if (result->admin_access)
        wire_add_integer(out, 5, true);
    EACH (toleration, result->tolerations)
        add_toleration(out, toleration);
    add_texts(out, 7, result->binding_conditions);
    add_texts(out, 8, result->binding_failure_conditions);
    wire_add_text(out, 9, result->share_id);
    EACH (capacity, result->consumed)
        add_consumed(out, capacity);
    wire_nest(out, start, 1);
}

static void add_config(struct buffer *out, const struct device_config *config)
{
    size_t start = out->length;

    wire_add_text(out, 1, config->parameters);
    wire_nest(out, start, 2);
    wire_add_text(out, 1, config->driver);
    wire_nest(out, start, 1); /* opaque */
    wire_nest(out, start, 3);
    wire_add_text(out, 1, config->from_class ? "FromClass" : "FromClaim");
    add_texts(out, 2, config->requests);
    wire_nest(out, start, 2);
}

static void add_allocation(struct buffer *out, const struct device_allocation *allocation, int64_t now_s)
{
    size_t start = out->length;

    EACH (result, allocation->results)
        add_result(out, result);
    EACH (config, allocation->configs)
        add_config(out, config);
    wire_nest(out, start, 1);
    if (allocation->nodes)
        add_node_selector(out, allocation->nodes);
    if (device_allocation_has_conditions(allocation)) {
        size_t time_start = out->length;
        wire_add_integer(out, 1, now_s);
        wire_nest(out, time_start, 5);
    }
    wire_nest(out, start, STATUS_ALLOCATION);
}

static void add_consumer(struct buffer *out, const struct claim_consumer *consumer)
{
    size_t start = out->length;

    wire_add_text(out, 1, consumer->api_group);
    wire_add_text(out, 3, consumer->resource);
    wire_add_text(out, 4, consumer->name);
    wire_add_text(out, 5, consumer->uid);
    wire_nest(out, start, STATUS_RESERVED_FOR);
}

/* The server keeps its own record of managed fields when it is sent none. */
static void add_metadata(struct buffer *out, struct bytes claim, bool has_finalizer)
{
    struct bytes rest = wire_find(claim, CLAIM_METADATA);
    struct wire_field field;
    size_t start = out->length;

    while (wire_next(&rest, &field)) {
        bool is_ours = field.number == METADATA_FINALIZERS &&
                       atom_from_bytes(field.bytes.data, field.bytes.length) == DEVICE_CLAIM_FINALIZER;
        if (field.number != METADATA_MANAGED_FIELDS && !is_ours)
            buffer_append(out, field.whole.data, field.whole.length);
    }
    if (has_finalizer)
        wire_add_text(out, METADATA_FINALIZERS, DEVICE_CLAIM_FINALIZER);
    wire_nest(out, start, CLAIM_METADATA);
}

static void wrap(struct api_resource resource, struct buffer *out)
{
    protobuf_wrap(out, api_version_of(resource), kinds[KIND_DEVICE_CLAIM].name);
}

void body_for_claim_finalizer(struct claim_source source, bool present, struct buffer *out)
{
    add_metadata(out, source.stored, present);
    wire_add_bytes(out, CLAIM_SPEC, wire_find(source.stored, CLAIM_SPEC));
    wrap(source.resource, out);
}

void body_for_claim_status(struct claim_source source, const struct device_claim *wanted, int64_t now_s,
                           struct buffer *out)
{
    struct bytes rest = wire_find(source.stored, CLAIM_STATUS);
    struct wire_field field;
    bool is_allocated = false;

    add_metadata(out, source.stored, list_has(wanted->finalizers, DEVICE_CLAIM_FINALIZER));
    wire_add_bytes(out, CLAIM_SPEC, wire_find(source.stored, CLAIM_SPEC));

    size_t start = out->length;
    while (wanted->allocation && wire_next(&rest, &field)) {
        is_allocated |= field.number == STATUS_ALLOCATION;
        if (field.number != STATUS_RESERVED_FOR)
            buffer_append(out, field.whole.data, field.whole.length);
    }
    if (wanted->allocation && !is_allocated)
        add_allocation(out, wanted->allocation, now_s);
    EACH (consumer, wanted->reserved_for)
        add_consumer(out, consumer);
    wire_nest(out, start, CLAIM_STATUS);
    wrap(source.resource, out);
}

static void add_new_metadata(struct buffer *out, const struct meta *meta)
{
    size_t start = out->length;

    wire_add_text(out, 1, meta->controller->kind);
    wire_add_text(out, 3, meta->controller->name);
    wire_add_text(out, 4, meta->controller->uid);
    wire_add_text(out, 5, meta->controller->api_version);
    wire_add_integer(out, 6, true);
    wire_nest(out, start, 13);
    wire_add_text(out, 1, meta->name);
    wire_add_text(out, 3, meta->namespace);
    EACH (annotation, meta->annotations) {
        size_t entry_start = out->length;
        wire_add_text(out, 1, annotation->key);
        wire_add_text(out, 2, annotation->value);
        wire_nest(out, entry_start, 12);
    }
    wire_add_text(out, METADATA_FINALIZERS, DEVICE_CLAIM_FINALIZER);
    wire_nest(out, start, CLAIM_METADATA);
}

void body_for_extended_claim(const struct device_claim *claim, struct buffer *out)
{
    add_new_metadata(out, claim->meta);

    size_t start = out->length;
    EACH (request, claim->spec->requests) {
        size_t request_start = out->length;
        wire_add_text(out, 1, request->alternatives[0]->class_name);
        wire_add_text(out, 3, "ExactCount");
        wire_add_integer(out, 4, request->alternatives[0]->count);
        wire_nest(out, request_start, 2); /* exactly */
        wire_add_text(out, 1, request->name);
        wire_nest(out, request_start, 1);
    }
    wire_nest(out, start, 1); /* devices */
    wire_nest(out, start, CLAIM_SPEC);
    wrap(api_resource_of(KIND_DEVICE_CLAIM), out);
}
