#include "control/errand.h"

#include "base/clock.h"
#include "kube/resource.h"

enum {
    REQUEST_TIMEOUT_MS = 15 * 1000,
    RETRY_MS = 500,
    PROMPT_RETRIES = 3,          /* of conflicts in a row */
    READING_LIFE_MS = 5 * 1000,  /* a runtime can pause between a reply and the step that uses it */
    ECHO_PATIENCE_MS = 2 * 1000, /* before waiting for the mirror is worth a word */
};

static int64_t now_ms(const struct errand *errand)
{
    return loop_now_ms(errand->runtime->loop);
}

static void drop_request(struct errand *errand)
{
    call_cancel(errand->call);
    errand->call = NULL;
    errand->answered = false;
    VALUE_ASSIGN(errand->request, NULL);
}

static void drop_edit(struct errand *errand)
{
    VALUE_ASSIGN(errand->edited, NULL);
    VALUE_ASSIGN(errand->patch, NULL);
    VALUE_ASSIGN(errand->version, NULL);
    errand->conflicts = 0;
}

void errand_free(struct errand *errand)
{
    drop_request(errand);
    drop_edit(errand);
    value_release(errand->trouble);
    document_free(&errand->document);
    *errand = (struct errand){.runtime = errand->runtime, .dry_run = errand->dry_run};
}

static void on_reply(void *context, const struct reply *reply)
{
    struct errand *errand = context;

    errand->call = NULL;
    errand->answered = true;
    errand->answered_ms = now_ms(errand);
    document_reset(&errand->document);
    errand->reply = reply_copy(reply, &errand->document);
    runtime_wake(errand->runtime);
}

const struct reply *errand_send(struct errand *errand, struct request request)
{
    atom asked = atom_format("%s %s", atom_text(request.method), request.path);

    if (asked == errand->request && errand->answered) {
        drop_request(errand);
        return &errand->reply;
    }
    if (asked == errand->request)
        return NULL;
    drop_request(errand);
    VALUE_ASSIGN(errand->request, asked);
    if (request.method && errand->dry_run)
        request.path = path_with_query(request.path, "dryRun", "All");
    request.timeout_ms = REQUEST_TIMEOUT_MS;
    request.no_retry = true;
    request.done = on_reply;
    request.context = errand;
    errand->call = client_send(errand->runtime->client, &request);
    return NULL;
}

static bool is_passing_trouble(const struct reply *reply)
{
    return reply->outcome != OUTCOME_OK &&
           (reply->outcome != OUTCOME_REFUSED || reply->status == 429 || reply->status >= 500);
}

static enum progress wait_out(struct errand *errand, atom trouble, struct error *err)
{
    VALUE_ASSIGN(errand->trouble, trouble);
    errand->retry_ms = now_ms(errand) + RETRY_MS;
    return progress_wait(err, "%s", trouble);
}

enum progress errand_get(struct errand *errand, atom path, struct doc **object, struct error *err)
{
    if (now_ms(errand) < errand->retry_ms)
        return progress_wait(err, "%s", errand->trouble);
    if (errand->answered && now_ms(errand) - errand->answered_ms > READING_LIFE_MS)
        drop_request(errand);

    const struct reply *reply = errand_send(errand, (struct request){.path = path});
    if (!reply)
        return PROGRESS_BUSY;
    *object = reply->outcome == OUTCOME_OK ? reply_doc(reply) : NULL;
    if (*object || reply->status == 404)
        return PROGRESS_DONE;
    if (is_passing_trouble(reply))
        return wait_out(errand, atom_format("the API server: %s", reply->message), err);
    return progress_fail(err, "%s", *reply->message ? reply->message : "the server's reply is not JSON");
}

static atom version_of(struct doc *object)
{
    return atom_from(doc_get_text(doc_get(object, "metadata"), "resourceVersion"));
}

/* Leaves `*patch` NULL if there is nothing to change. */
static enum progress make_patch(const struct edit *edit, struct doc *object, atom *patch, struct error *err)
{
    AUTO(buffer) metadata_text = {0};
    AUTO(buffer) spec_text = {0};
    struct json metadata = {.out = &metadata_text}, spec = {.out = &spec_text};

    json_begin_object(&metadata, NULL);
    json_begin_object(&spec, NULL);
    size_t empty_length = metadata_text.length + spec_text.length;
    enum progress progress = edit->editor(edit->context, object, &metadata, &spec, err);
    if (progress != PROGRESS_DONE || metadata_text.length + spec_text.length == empty_length)
        return progress;
    json_string(&metadata, "resourceVersion", version_of(object));
    json_end_object(&metadata);
    json_end_object(&spec);
    *patch = atom_format("{\"metadata\":%s,\"spec\":%s}", metadata_text.data, spec_text.data);
    return PROGRESS_DONE;
}

/* It lists the one object, since whoever follows a kind may list it, and may not be allowed to get it. */
static enum progress read_and_edit(struct errand *errand, const struct edit *edit, struct error *err)
{
    atom path = path_with_query(api_path(edit->resource, edit->namespace, NULL, NULL), "fieldSelector",
                                atom_format("metadata.name=%s", edit->name));
    struct doc *list = NULL;
    atom patch = NULL;

    enum progress progress = errand_get(errand, path, &list, err);
    struct doc *object = doc_first(doc_get(list, "items"));
    if (!object)
        return progress;
    progress = make_patch(edit, object, &patch, err);
    if (progress == PROGRESS_WAITING)
        return wait_out(errand, atom_from(err->text), err);
    VALUE_ASSIGN(errand->patch, patch);
    VALUE_ASSIGN(errand->version, patch ? NULL : version_of(object));
    return progress;
}

static enum progress send_patch(struct errand *errand, struct error *err)
{
    const struct reply *reply = errand_send(errand, (struct request){.method = "PATCH",
                                                                     .path = errand->edited,
                                                                     .content_type = CONTENT_MERGE_PATCH,
                                                                     .body = errand->patch});

    if (!reply)
        return PROGRESS_BUSY;
    VALUE_ASSIGN(errand->patch, NULL);
    if (reply->outcome == OUTCOME_OK) {
        VALUE_ASSIGN(errand->version, version_of(reply_doc(reply)));
        return errand->version || errand->dry_run ? PROGRESS_DONE : PROGRESS_MADE;
    }
    bool outdated = reply->status == 409 || reply->status == 404;
    if (outdated && ++errand->conflicts <= PROMPT_RETRIES)
        return PROGRESS_MADE;
    if (outdated || is_passing_trouble(reply))
        return wait_out(errand, atom_format("the API server: %s", reply->message), err);
    return progress_fail(err, "%s", reply->message);
}

static enum progress await_echo(const struct errand *errand, const struct edit *edit, struct error *err)
{
    if (errand->dry_run || mirror_has_reached(errand->runtime->mirror, edit->resource, errand->version))
        return PROGRESS_DONE;
    if (now_ms(errand) - errand->answered_ms < ECHO_PATIENCE_MS)
        return PROGRESS_BUSY;
    return progress_wait(err, "the API server to report a change to %s/%s", edit->resource.plural,
                         edit->name);
}

enum progress errand_edit(struct errand *errand, struct edit edit, struct error *err)
{
    atom path = api_path(edit.resource, edit.namespace, edit.name, NULL);
    enum progress progress = PROGRESS_DONE;

    if (path != errand->edited || edit.editor != errand->edit.editor ||
        edit.purpose != errand->edit.purpose || errand->rewinds != errand->runtime->rewinds) {
        errand_free(errand);
        errand->edited = value_retain(path);
        errand->edit = edit;
        errand->rewinds = errand->runtime->rewinds;
    }
    if (!errand->patch && !errand->version)
        progress = read_and_edit(errand, &edit, err);
    if (progress == PROGRESS_DONE && errand->patch)
        progress = send_patch(errand, err);
    if (progress == PROGRESS_DONE && errand->version)
        progress = await_echo(errand, &edit, err);
    if (progress == PROGRESS_DONE || progress == PROGRESS_FAILED)
        drop_edit(errand);
    return progress;
}
