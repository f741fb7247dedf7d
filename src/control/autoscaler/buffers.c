#include "control/autoscaler/buffers.h"

#include "base/log.h"
#include "codec/objects/objects.h"
#include "control/autoscaler/report.h"
#include "wording/scale.h"

enum { WRITE_LIMIT = 32 }; /* at once; the rest wait for the next decision */

static const struct collection buffer_collection = {
    .resource = {PROVISIONING_API_GROUP, "v1beta1", "capacitybuffers", false},
    .versions = "v1beta1,v1alpha1"};

struct buffer_write {
    struct buffers *buffers;
    atom name; /* retained */
    struct call *call;
};

static void on_buffer(void *context, struct doc *doc)
{
    struct requests *requests = ((struct buffers *)context)->requests;

    requests_follow_templates(requests);
    if (!provisioning_read_buffer(&requests->known, doc, NULL))
        report_unreadable("CapacityBuffer", doc);
    scaling_scan_within(requests->scaling, requests->scaling->options->batch_window_ms);
}

static void on_buffer_deleted(void *context, atom namespace, atom name)
{
    kept_map_put(&((struct buffers *)context)->requests->known.buffers, namespace, name, NULL);
}

void buffers_start(struct buffers *buffers)
{
    buffers->informer = informer_new(buffers->requests->scaling->runtime->client,
                                     &(struct informer_options){.collection = buffer_collection,
                                                                .optional = true,
                                                                .dispensable = true,
                                                                .updated = on_buffer,
                                                                .deleted = on_buffer_deleted,
                                                                .context = buffers});
}

void buffers_catch_up(struct buffers *buffers)
{
    if (buffers->informer)
        informer_catch_up(buffers->informer);
}

bool buffers_are_known(const struct buffers *buffers)
{
    return !buffers->informer || informer_has_synced(buffers->informer);
}

/* The conditions and their reasons are cluster-autoscaler's. */
static const struct capacity_buffer *with_status(const struct buffer_verdict *verdict, int64_t now_s)
{
    struct capacity_buffer buffer = *verdict->buffer;
    atom message = atom_format("%.4000s", scale_buffer_message(verdict));
    const struct request_condition conditions[] = {
        {.type = ATOM("ReadyForProvisioning"),
         .status = condition_status(!verdict->problem),
         .reason = verdict->problem ? ATOM("error") : ATOM("AttributesSetSuccessfully"),
         .message = verdict->problem ? message : NULL},
        {.type = ATOM("Provisioning"),
         .status = condition_status(verdict->count > 0),
         .reason = verdict->problem     ? ATOM("NotReadyForProvisioning")
                   : verdict->count > 0 ? ATOM("FakePodsInjected")
                                        : ATOM("BufferIsEmpty"),
         .message = message},
        {.type = ATOM("LimitedByQuotas"),
         .status = condition_status(verdict->quota != NULL),
         .reason = ATOM("ResourceQuotasAllocated")}};

    buffer.reported_replicas = (int32_t)verdict->count;
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        buffer.conditions = conditions_with(buffer.conditions, conditions[i], buffer.generation, now_s);
    return capacity_buffer_intern(&buffer);
}

static void end_write(struct buffer_write *write)
{
    value_release(write->name);
    free(write);
}

static void on_written(void *context, const struct reply *reply)
{
    struct buffer_write *write = context;
    struct buffers *buffers = write->buffers;

    if (reply->outcome != OUTCOME_OK && reply->outcome != OUTCOME_NOT_SENT && reply->status != 404 &&
        reply->status != 409) {
        log_warning("Cannot write a CapacityBuffer's status", "buffer", write->name, "err", reply->message);
        report_failure("apiCallError");
    }
    for (size_t i = buffers->writes.count; i-- > 0;) {
        if (buffers->writes.items[i] == write)
            VEC_SWAP_OUT(buffers->writes, i);
    }
    end_write(write);
}

static void send_status(struct buffers *buffers, const struct capacity_buffer *buffer)
{
    struct buffer_write *write = NEW(buffer_write);
    AUTO(buffer) body = {0};

    *write = (struct buffer_write){buffers, value_retain(object_name(buffer)), NULL};
    VEC_PUSH(buffers->writes, write);
    encode_buffer_status(buffer, &body);
    write->call =
        client_send(buffers->requests->scaling->runtime->client,
                    &(struct request){.method = "PATCH",
                                      .path = api_path(informer_resource(buffers->informer),
                                                       buffer->meta->namespace, buffer->meta->name, "status"),
                                      .content_type = CONTENT_MERGE_PATCH,
                                      .body = body.data,
                                      .done = on_written,
                                      .context = write});
}

void buffers_report(struct buffers *buffers, const struct scale_plan *plan)
{
    const struct scaling *scaling = buffers->requests->scaling;

    if (!scaling->options->controls_buffers || scaling->options->watch_only)
        return;
    VEC_EACH (verdict, plan->buffers) {
        const struct capacity_buffer *after = with_status(verdict, loop_unix_s(scaling->runtime->loop));
        if (after != verdict->buffer && buffers->writes.count < WRITE_LIMIT)
            send_status(buffers, after);
    }
}

void buffers_free(struct buffers *buffers)
{
    VEC_EACH (write, buffers->writes) {
        call_cancel((*write)->call);
        end_write(*write);
    }
    VEC_FREE(buffers->writes);
    informer_free(buffers->informer);
}

struct reading {
    struct collection collection;
    const char *kind;
    bool (*take)(void *context, const struct input_object *object);
    void *context;
    struct warnings *warnings;
    size_t count;
};

static void pass_on(void *context, struct doc *doc)
{
    struct reading *reading = context;
    const struct api_resource *resource = &reading->collection.resource;
    atom api_version = atom_format("%s%s%s", resource->group, *resource->group ? "/" : "", resource->version);

    reading->count++;
    reading->take(reading->context,
                  &(struct input_object){.api_version = api_version, .kind = reading->kind, .doc = doc});
    if (doc->document->failed)
        warnings_add(reading->warnings, "skipped a %s that could not be understood: %s", reading->kind,
                     doc->document->error.text);
}

static bool read_all(struct client *client, struct reading *reading, struct error *err)
{
    enum listing_result result = list_served(client, &reading->collection, pass_on, reading, err);

    if (result == LISTING_FORBIDDEN || result == LISTING_UNREADABLE)
        warnings_add(reading->warnings,
                     "%ss cannot be listed, so the spare room that buffers keep is not known", reading->kind);
    return result != LISTING_FAILED;
}

bool buffers_read_once(struct client *client, bool (*take)(void *context, const struct input_object *object),
                       void *context, struct warnings *warnings, struct error *err)
{
    struct reading buffers = {buffer_collection, "CapacityBuffer", take, context, warnings, 0},
                   templates = {template_collection, "PodTemplate", take, context, warnings, 0};

    return read_all(client, &buffers, err) && (buffers.count == 0 || read_all(client, &templates, err));
}
