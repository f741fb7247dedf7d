#include "kube/events.h"

#include "base/log.h"
#include "codec/format/format.h"
#include "io/metrics.h"
#include "kube/pauses.h"

#include <inttypes.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    WINDOW = 16,          /* events in line in the client; the rest stay compact */
    MOST_SENDINGS = 1024, /* with those that are held up */
    MOST_SERIES = 50000,
    MOST_REFUSALS = 5, /* a starting server answers 403 for a moment */
    NOTE_BYTES = 1024,
    NAME_PREFIX_BYTES = 236,
    INSTANCE_BYTES = 128,
};

#define MINUTE_US (MINUTE_MS * 1000)
#define SERIES_IDLE_US (6 * MINUTE_US)
#define SERIES_REFRESH_US (30 * MINUTE_US)
#define GIVE_UP_US (60 * MINUTE_US) /* the server would have deleted it by then */

VALUES_BEGIN
/* What many events share. */
struct topic {
    atom api_version, kind, type, controller, reason, action;
    atom related_api_version, related_kind, related_namespace, related_name, related_uid;
};

/* What the events of a series share, besides their note. */
struct subject {
    const struct topic *topic;
    atom namespace, name, uid;
};
VALUES_END
VALUE_TYPE(topic, related_uid);
VALUE_TYPE(subject, uid);

/* It lives while it is pending or is its subject's open series. */
struct record {
    STAILQ_ENTRY(record) link;
    const struct subject *subject;
    atom note;
    int64_t first_us, last_us, written_us; /* `first_us` is unique, and names the event */
    int32_t count, written_count;
    uint8_t refusals;
    bool pending, open, created;
};

struct sending {
    struct recorder *recorder;
    struct record *record;
    struct call *call;
    int32_t count;
};

STAILQ_HEAD(records, record);

struct recorder {
    struct client *client;
    struct loop *loop;
    struct map queues; /* by reason and namespace. They take turns, so that no flood holds up the others. */
    size_t turn;
    struct map sendings; /* a set */
    struct map series;   /* subject to record */
    size_t backlog;
    bool is_empty;
    struct timer *look_again, *tidy;
    struct write_pauses pauses;
    int64_t latest_us;
    char host[256];
    struct series *dropped, *backlog_gauge;
};

static const struct api_resource events = {"events.k8s.io", "v1", "events", true};

static struct metric dropped_total = {.name = "berth_events_dropped_total",
                                      .help =
                                          "Events that were refused, grew old or did not fit the backlog.",
                                      .type = METRIC_COUNTER};
static struct metric backlog_size = {
    .name = "berth_events_backlog", .help = "Events waiting to be written.", .type = METRIC_GAUGE};

struct object_reference reference_to(const void *object)
{
    const struct meta *meta = meta_of(object);
    const struct kind_info *kind = &kinds[meta->kind];
    atom api_version =
        *kind->group ? atom_format("%s/%s", kind->group, kind->version) : atom_from(kind->version);

    return (struct object_reference){api_version, atom_from(kind->name), meta->namespace, meta->name,
                                     meta->uid};
}

static void free_if_unused(struct record *record)
{
    if (record->pending || record->open)
        return;
    value_release(record->subject);
    value_release(record->note);
    free(record);
}

static void set_pending(struct recorder *recorder, struct record *record, bool pending)
{
    record->pending = pending;
    recorder->backlog = pending ? recorder->backlog + 1 : recorder->backlog - 1;
    recorder->is_empty = recorder->backlog == 0;
    if (recorder->is_empty)
        pauses_clear(&recorder->pauses);
    series_set(recorder->backlog_gauge, (double)recorder->backlog);
}

static atom namespace_of(const struct record *record)
{
    return record->subject->namespace ? record->subject->namespace : ATOM("default");
}

static atom name_of(const struct record *record)
{
    const char *name = atom_text(record->subject->name);
    size_t length = strnlen(name, NAME_PREFIX_BYTES);

    while (length > 0 && strchr(".-", name[length - 1]))
        length--;
    return atom_format("%.*s.%" PRIx64, (int)length, name, record->first_us * 1000);
}

static void write_reference(struct json *json, const char *key, struct object_reference reference)
{
    json_begin_object(json, key);
    json_string(json, "apiVersion", atom_text(reference.api_version));
    json_string(json, "kind", atom_text(reference.kind));
    json_string(json, "namespace", atom_text(reference.namespace));
    json_string(json, "name", atom_text(reference.name));
    json_string(json, "uid", atom_text(reference.uid));
    json_end_object(json);
}

static void write_event(struct json *json, const struct record *record, const char *host)
{
    const struct subject *subject = record->subject;
    const struct topic *topic = subject->topic;
    atom instance = atom_format("%s-%s", atom_text(topic->controller), host);

    json_string(json, "apiVersion", "events.k8s.io/v1");
    json_string(json, "kind", "Event");
    json_begin_object(json, "metadata");
    json_string(json, "name", name_of(record));
    json_end_object(json);
    json_string(json, "eventTime", micro_time_text(record->first_us).text);
    json_string(json, "type", topic->type);
    json_string(json, "reason", topic->reason);
    json_string(json, "action", topic->action ? topic->action : topic->reason);
    json_string(json, "note", atom_text(record->note));
    json_string(json, "reportingController", topic->controller);
    json_string(json, "reportingInstance", atom_from_bytes(instance, strnlen(instance, INSTANCE_BYTES)));
    write_reference(json, "regarding",
                    (struct object_reference){topic->api_version, topic->kind, subject->namespace,
                                              subject->name, subject->uid});
    if (topic->related_name)
        write_reference(json, "related",
                        (struct object_reference){topic->related_api_version, topic->related_kind,
                                                  topic->related_namespace, topic->related_name,
                                                  topic->related_uid});
}

static void on_reply(void *context, const struct reply *reply);

static void send_record(struct recorder *recorder, struct record *record)
{
    struct sending *sending = NEW(sending);
    AUTO(buffer) body = {0};
    struct json json = {.out = &body};

    json_begin_object(&json, NULL);
    if (!record->created)
        write_event(&json, record, recorder->host);
    if (record->count > 1) {
        json_begin_object(&json, "series");
        json_integer(&json, "count", record->count);
        json_string(&json, "lastObservedTime", micro_time_text(record->last_us).text);
        json_end_object(&json);
    }
    json_end_object(&json);

    struct request request = {
        .method = record->created ? "PATCH" : "POST",
        .path = api_path(events, namespace_of(record), record->created ? name_of(record) : NULL, NULL),
        .content_type = record->created ? CONTENT_MERGE_PATCH : CONTENT_JSON,
        .accept = CONTENT_PROTOBUF "," CONTENT_JSON, /* the reply is not read, and this is cheaper to make */
        .body = body.data,
        .lane = LANE_EVENTS,
        .done = on_reply,
        .context = sending,
    };
    *sending = (struct sending){recorder, record, client_send(recorder->client, &request), record->count};
    map_put(&recorder->sendings, sending, NULL, sending);
}

static void push(struct recorder *recorder, struct record *record)
{
    void **queue = map_slot(&recorder->queues, record->subject->topic->reason, namespace_of(record));

    if (!*queue) {
        *queue = NEW(records);
        STAILQ_INIT((struct records *)*queue);
    }
    STAILQ_INSERT_TAIL((struct records *)*queue, record, link);
}

static struct record *pop(struct recorder *recorder, struct map_entry entry)
{
    struct records *queue = entry.value;
    struct record *record = STAILQ_FIRST(queue);

    STAILQ_REMOVE_HEAD(queue, link);
    if (STAILQ_EMPTY(queue))
        free(map_remove(&recorder->queues, entry.first, entry.second));
    return record;
}

static bool must_wait(const struct recorder *recorder, const struct record *record)
{
    atom kind = record->created ? ATOM("PATCH events") : ATOM("POST events");

    return flow_is_full(client_flow(recorder->client, LANE_EVENTS, namespace_of(record), kind));
}

static void send_more(void *context)
{
    struct recorder *recorder = context;
    const struct client *client = recorder->client;
    int64_t now_ms = loop_now_ms(recorder->loop);
    int64_t wait_ms = SHARES_PATIENCE_MS; /* those in line may yet turn out to be slow */

    for (size_t skipped = 0; skipped < recorder->queues.count && recorder->sendings.count < MOST_SENDINGS &&
                             client_waiting_in_line(client, LANE_EVENTS) < WINDOW;) {
        struct map_entry entry = recorder->queues.items[recorder->turn++ % recorder->queues.count];
        int64_t pause_ms = pauses_end_ms(&recorder->pauses, entry.second) - now_ms;
        if (pause_ms > 0)
            wait_ms = MIN(wait_ms, pause_ms);
        if (pause_ms > 0 || must_wait(recorder, STAILQ_FIRST((struct records *)entry.value))) {
            skipped++;
        } else {
            send_record(recorder, pop(recorder, entry));
            skipped = 0;
        }
    }
    if (recorder->queues.count > 0)
        timer_start(recorder->look_again, wait_ms);
}

static void enqueue(struct recorder *recorder, struct record *record)
{
    if (record->pending)
        return;
    if (recorder->backlog >= RECORDER_BACKLOG) {
        series_add(recorder->dropped, 1);
        log_warning("Dropping events, since their backlog is full");
        return;
    }
    set_pending(recorder, record, true);
    push(recorder, record);
    timer_soon(recorder->look_again);
}

static bool is_due(const struct record *record, int64_t now_us)
{
    return record->count > record->written_count &&
           (record->written_count < 2 || !record->open || now_us - record->written_us >= SERIES_REFRESH_US);
}

static bool may_work_later(struct record *record, const struct reply *reply, int64_t now_us)
{
    if (now_us - record->last_us > GIVE_UP_US)
        return false;
    if (reply->status == 403)
        return ++record->refusals < MOST_REFUSALS;
    return reply->status == 0 || reply->status == 401 || reply->status == 429 || reply->status >= 500;
}

/* Returns false if the write should be tried again after a pause. */
static bool settle(struct recorder *recorder, const struct sending *sending, const struct reply *reply)
{
    struct record *record = sending->record;

    if (reply->status == 409 && !record->created) { /* an attempt whose reply was lost did work */
        record->created = true;
        record->written_count = 1;
        return true;
    }
    if (reply->status == 404 && record->created) { /* it has expired */
        record->created = false;
        record->written_count = 0;
        return true;
    }

    bool namespace_gone = reply->status == 404 || reply_has_cause(reply, "NamespaceTerminating");
    if (reply->outcome == OUTCOME_OK) {
        record->created = true;
        pauses_note_success(&recorder->pauses, namespace_of(record));
    } else if (!namespace_gone && may_work_later(record, reply, loop_unix_us(recorder->loop))) {
        log_verbose(2, "Cannot write events for now", "err", reply->message);
        return false;
    } else if (!namespace_gone) {
        series_add(recorder->dropped, 1);
        log_warning("Dropping an event that the server will not take", "reason",
                    record->subject->topic->reason, "status", number_text(reply->status).text, "err",
                    reply->message);
    }
    record->written_count = sending->count;
    record->written_us = loop_unix_us(recorder->loop);
    record->refusals = 0;
    return true;
}

static void on_reply(void *context, const struct reply *reply)
{
    struct sending *sending = context;
    struct recorder *recorder = sending->recorder;
    struct record *record = sending->record;
    bool settled = settle(recorder, sending, reply);

    free(map_remove(&recorder->sendings, sending, NULL));
    if (!settled)
        pauses_note_failure(&recorder->pauses, recorder->loop, namespace_of(record), reply);
    if (!settled || is_due(record, loop_unix_us(recorder->loop))) {
        push(recorder, record);
    } else {
        set_pending(recorder, record, false);
        free_if_unused(record);
    }
    send_more(recorder);
}

static void close_series(struct recorder *recorder, struct record *record)
{
    map_remove(&recorder->series, record->subject, NULL);
    record->open = false;
    if (is_due(record, loop_unix_us(recorder->loop)))
        enqueue(recorder, record);
    free_if_unused(record);
}

static void tidy_series(void *context)
{
    struct recorder *recorder = context;
    int64_t now_us = loop_unix_us(recorder->loop);

    for (size_t i = recorder->series.count; i-- > 0;) {
        struct record *record = recorder->series.items[i].value;
        if (now_us - record->last_us >= SERIES_IDLE_US)
            close_series(recorder, record);
        else if (is_due(record, now_us))
            enqueue(recorder, record);
    }
    timer_start(recorder->tidy, MINUTE_MS);
}

static atom cut_note(const char *note)
{
    static const char ellipsis[] = " ...";
    size_t length = NOTE_BYTES - strlen(ellipsis);

    if (strnlen(atom_text(note), NOTE_BYTES + 1) <= NOTE_BYTES)
        return atom_from(note);
    while (length > 0 && (note[length] & 0xc0) == 0x80) /* not in the middle of a character */
        length--;
    return atom_format("%.*s%s", (int)length, note, ellipsis);
}

static const struct subject *subject_of(const struct event_report *report)
{
    const struct object_reference *regarding = &report->regarding, *related = &report->related;
    struct topic topic = {
        atom_from(regarding->api_version),
        atom_from(regarding->kind),
        report->warning ? ATOM("Warning") : ATOM("Normal"),
        atom_from(report->controller),
        atom_from(report->reason),
        atom_from(report->action),
        atom_from(related->api_version),
        atom_from(related->kind),
        atom_from(related->namespace),
        atom_from(related->name),
        atom_from(related->uid),
    };

    return subject_intern(&(struct subject){topic_intern(&topic), atom_from(regarding->namespace),
                                            atom_from(regarding->name), atom_from(regarding->uid)});
}

void recorder_add(struct recorder *recorder, const struct event_report *report)
{
    const struct subject *subject = subject_of(report);
    struct record *record = map_get(&recorder->series, subject, NULL);
    atom note = cut_note(report->note);
    int64_t now_us = loop_unix_us(recorder->loop);

    now_us = recorder->latest_us = MAX(now_us, recorder->latest_us + 1);
    if (record && (record->note != note || record->count == INT32_MAX)) {
        close_series(recorder, record);
        record = NULL;
    }
    if (!record) {
        record = NEW(record);
        record->subject = value_retain(subject);
        record->note = value_retain(note);
        record->first_us = now_us;
        record->open = !report->unique && recorder->series.count < MOST_SERIES;
        if (record->open)
            map_put(&recorder->series, subject, NULL, record);
    }
    record->count++;
    record->last_us = now_us;
    if (is_due(record, now_us))
        enqueue(recorder, record);
    free_if_unused(record);
}

size_t recorder_backlog(const struct recorder *recorder)
{
    return recorder->backlog;
}

void recorder_flush(struct recorder *recorder, int64_t timeout_ms)
{
    pauses_clear(&recorder->pauses);
    send_more(recorder);
    if (!loop_run_until(recorder->loop, &recorder->is_empty, timeout_ms))
        log_warning("Some events were not written", "count", number_text((int64_t)recorder->backlog).text);
}

struct recorder *recorder_new(struct client *client)
{
    struct recorder *recorder = NEW(recorder);

    recorder->client = client;
    recorder->loop = client_loop(client);
    recorder->is_empty = true;
    recorder->look_again = timer_new(recorder->loop, send_more, recorder);
    recorder->tidy = timer_new(recorder->loop, tidy_series, recorder);
    recorder->dropped = metric_series(&dropped_total, NULL);
    recorder->backlog_gauge = metric_series(&backlog_size, NULL);
    gethostname(recorder->host, sizeof recorder->host - 1);
    timer_start(recorder->tidy, MINUTE_MS);
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    MAP_EACH (entry, recorder->series) {
        ((struct record *)entry->value)->open = false;
        free_if_unused(entry->value);
    }
    MAP_EACH (entry, recorder->sendings) {
        struct sending *sending = entry->value;
        call_cancel(sending->call);
        push(recorder, sending->record);
        free(sending);
    }
    while (recorder->queues.count > 0) {
        struct record *record = pop(recorder, recorder->queues.items[0]);
        set_pending(recorder, record, false);
        free_if_unused(record);
    }
    map_free(&recorder->series);
    map_free(&recorder->sendings);
    map_free(&recorder->queues);
    timer_free(recorder->look_again);
    timer_free(recorder->tidy);
    free(recorder);
}
