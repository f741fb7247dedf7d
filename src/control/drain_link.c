#include "control/drain_link.h"

#include <signal.h>
#include <stdio.h>

enum {
    REQUEST_TIMEOUT_MS = 15 * 1000,
    CONNECT_PATIENCE_MS = 1000, /* of errors, before the first sync */
    LEAST_PAUSE_MS = 40,        /* so that a busy cluster's changes are taken in batches */
    MOST_PAUSE_MS = 500,
    ECHO_PATIENCE_MS = 5 * 1000,
    FIRST_REPORT_MS = 2 * 1000,
    REPORT_PERIOD_MS = 30 * 1000,
};

static void write_line(FILE *stream, const char *format, va_list args)
{
    AUTO(buffer) text = {0};
    AUTO(buffer) line = {0};

    buffer_vformat(&text, format, args);
    buffer_add_printable(&line, buffer_text(&text));
    fprintf(stream, "%s\n", buffer_text(&line));
    fflush(stream);
}

void say(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_line(stdout, format, args);
    va_end(args);
}

void say_aside(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_line(stderr, format, args);
    va_end(args);
}

static void on_signal(void *context)
{
    struct link *link = context;

    link->interrupted = link->changed = true;
}

static void on_change(void *context, const void *before, const void *after)
{
    struct link *link = context;

    link->changed |= before != after;
    if (link->observer)
        link->observer(link->observer_context, before, after);
}

static bool first_sync(struct link *link, struct error *err)
{
    int64_t failing_since_ms = 0;

    mirror_catch_up(link->mirror);
    while (!mirror_has_synced(link->mirror)) {
        const char *failure = mirror_error(link->mirror);
        if (link->interrupted)
            return error_set(err, "interrupted");
        if (!failure || !failing_since_ms)
            failing_since_ms = failure ? monotonic_ms() : 0;
        else if (monotonic_ms() - failing_since_ms > CONNECT_PATIENCE_MS)
            return error_set(err, "cannot read the cluster: %s", failure);
        loop_turn(link->loop, LEAST_PAUSE_MS);
    }
    return true;
}

bool link_open(struct link *link, const struct kubeconfig_options *where, uint64_t followed,
               struct error *err)
{
    link->loop = loop_new();
    link->client = client_open(link->loop, where, &(struct client_options){.component = "drain"}, err);
    if (!link->client)
        return false;
    loop_on_signal(link->loop, SIGINT, on_signal, link);
    loop_on_signal(link->loop, SIGTERM, on_signal, link);
    link->mirror = mirror_new(link->client, on_change, link);
    mirror_need(link->mirror, &(struct mirror_needs){.kinds = followed});
    link->cluster = mirror_cluster(link->mirror);
    return first_sync(link, err);
}

void link_free(struct link *link)
{
    mirror_free(link->mirror);
    client_free(link->client);
    loop_free(link->loop);
    buffer_free(&link->wait);
}

void link_set_timeout(struct link *link, int64_t timeout_ms)
{
    link->deadline_ms = timeout_ms > 0 ? monotonic_ms() + timeout_ms : 0;
}

bool link_is_over(const struct link *link)
{
    return link->interrupted || (link->deadline_ms && monotonic_ms() >= link->deadline_ms);
}

static int64_t link_waited_ms(const struct link *link)
{
    return link->wait.length ? monotonic_ms() - link->wait_began_ms : 0;
}

void link_end_wait(struct link *link)
{
    buffer_free(&link->wait);
}

bool link_wait(struct link *link, struct error *err, const char *format, ...)
{
    AUTO(buffer) what = {0};
    int64_t now_ms = monotonic_ms();
    va_list args;

    va_start(args, format);
    buffer_vformat(&what, format, args);
    va_end(args);
    if (strcmp(buffer_text(&what), buffer_text(&link->wait)) != 0) {
        link_end_wait(link);
        buffer_add(&link->wait, buffer_text(&what));
        link->wait_began_ms = now_ms;
        link->next_report_ms = now_ms + FIRST_REPORT_MS;
    }
    if (link_is_over(link))
        return error_set(err, "%s while waiting for %s", link->interrupted ? "interrupted" : "timed out",
                         what.data);
    if (now_ms >= link->next_report_ms) {
        say_aside("waiting (%s) for %s", duration_text(link_waited_ms(link) / SECOND_MS * SECOND_MS).text,
                  what.data);
        link->next_report_ms = now_ms + REPORT_PERIOD_MS;
    }
    loop_run_until(link->loop, &link->interrupted, LEAST_PAUSE_MS);
    loop_run_until(link->loop, &link->changed, MOST_PAUSE_MS);
    link->changed = false;
    return true;
}

bool link_await_mirror(struct link *link, struct error *err)
{
    while (mirror_error(link->mirror) || !mirror_is_fresh(link->mirror)) {
        if (!link_wait(link, err, "the API server, which does not answer"))
            return false;
    }
    return true;
}

void link_await_echo(struct link *link, bool (*shown)(const struct cluster *cluster, const void *context),
                     const void *context)
{
    int64_t deadline_ms = monotonic_ms() + ECHO_PATIENCE_MS;

    while (!link->dry_run && !shown(link->cluster, context) && monotonic_ms() < deadline_ms)
        loop_turn(link->loop, LEAST_PAUSE_MS);
}

const struct reply *link_send(struct link *link, struct request request)
{
    if (request.method && link->dry_run)
        request.path = path_with_query(request.path, "dryRun", "All");
    request.timeout_ms = REQUEST_TIMEOUT_MS;
    request.no_retry = true;
    return client_wait(link->client, &request);
}

static bool is_passing_trouble(const struct reply *reply)
{
    return reply->outcome != OUTCOME_OK &&
           (reply->outcome != OUTCOME_REFUSED || reply->status == 429 || reply->status >= 500);
}

bool link_get(struct link *link, const char *path, struct doc **object, struct error *err)
{
    AUTO(retained) kept = retain(atom_from(path));

    for (;;) {
        const struct reply *reply = link_send(link, (struct request){.path = kept.value});
        *object = reply->outcome == OUTCOME_OK ? reply_doc(reply) : NULL;
        if (*object || reply->status == 404)
            return true;
        if (!is_passing_trouble(reply))
            return error_set(err, "%s", *reply->message ? reply->message : "the server's reply is not JSON");
        if (!link_wait(link, err, "the API server: %s", reply->message))
            return false;
    }
}

/* Leaves `patch` empty if there is nothing to change. */
static bool make_patch(struct doc *object, link_editor *editor, void *context, struct buffer *patch,
                       struct error *err)
{
    AUTO(buffer) metadata_text = {0};
    AUTO(buffer) spec_text = {0};
    struct json metadata = {.out = &metadata_text}, spec = {.out = &spec_text};

    json_begin_object(&metadata, NULL);
    json_begin_object(&spec, NULL);
    size_t empty_length = metadata_text.length + spec_text.length;
    if (!editor(context, object, &metadata, &spec, err))
        return false;
    if (metadata_text.length + spec_text.length == empty_length)
        return true;
    json_string(&metadata, "resourceVersion", doc_get_text(doc_get(object, "metadata"), "resourceVersion"));
    json_end_object(&metadata);
    json_end_object(&spec);
    buffer_format(patch, "{\"metadata\":%s,\"spec\":%s}", metadata_text.data, spec_text.data);
    return true;
}

bool link_edit(struct link *link, const char *path, link_editor *editor, void *context, struct error *err)
{
    AUTO(retained) kept = retain(atom_from(path));

    for (;;) {
        AUTO(buffer) patch = {0};
        struct doc *object;
        if (!link_get(link, kept.value, &object, err) || !make_patch(object, editor, context, &patch, err))
            return false;
        if (patch.length == 0)
            return true;
        const struct reply *reply = link_send(link, (struct request){.method = "PATCH",
                                                                     .path = kept.value,
                                                                     .content_type = CONTENT_MERGE_PATCH,
                                                                     .body = patch.data});
        if (reply->outcome == OUTCOME_OK)
            return true;
        if (!is_passing_trouble(reply) && reply->status != 409 && reply->status != 404)
            return error_set(err, "%s", reply->message);
        if (!link_wait(link, err, "the API server: %s", reply->message))
            return false;
    }
}
