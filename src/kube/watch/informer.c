#include "kube/watch/informer.h"

#include "base/log.h"
#include "base/work.h"
#include "codec/format/format.h"
#include "io/backoff.h"
#include "io/metrics.h"
#include "kube/watch/frames.h"
#include "kube/watch/seen_versions.h"

enum {
    /* The server ends each watch soon, with a bookmark. That costs one small request on a kept connection,
     * and is the only proof that a quiet connection is alive. */
    SHORTEST_WATCH_S = 20,
    LONGEST_WATCH_S = 30,
    WATCH_GRACE_S = 5,
    SHORTEST_SEARCH_MS = 1000, /* between looks for a resource that it does without */
    LONGEST_SEARCH_MS = 30 * 1000,
    PROBE_INTERVAL_MS = 3 * 1000,
    REFUSAL_PATIENCE_MS = 15 * 1000,
    DRIFT_PATIENCE_MS = 60 * 1000, /* for the watch to explain what an audit found */
};

struct informer {
    struct client *client;
    struct loop *loop;
    struct informer_options options;
    struct seen_versions seen;
    struct document document;

    struct listing *listing;
    struct call *watch;
    struct timer *retry;
    atom position; /* where the watch resumes; NULL if a list must come first */
    atom error;
    int64_t backoff_ms, heard_ms, watch_started_ms;
    bool synced;

    enum listing_result access; /* LISTING_FAILED until a list has ended otherwise */
    atom first_choice;          /* of version, at which each list begins */
    int64_t search_ms, refused_until_ms;

    bool in_doubt; /* until the next list has ended */
    atom newest;   /* of the versions that the server has named */
    struct timer *probe_timer;
    struct call *probe;
    atom newest_at_list, newest_at_probe; /* when each was asked for */

    struct timer *audit_timer;
    struct listing *audit;
    atom audit_position; /* set while suspects wait for the watch */
    struct series *drift;
};

static struct metric drift_total = {.name = "berth_cache_drift_total",
                                    .help = "Objects on which the cache was found to differ from the server.",
                                    .type = METRIC_COUNTER,
                                    .labels = {"kind"}};

static const char *plural_of(const struct informer *informer)
{
    return informer->options.collection.resource.plural;
}

static struct object_version version_of(struct doc *object)
{
    struct doc *meta = field_object(object, "metadata", 1);

    return (struct object_version){field_atom(meta, "namespace", 3), field_atom(meta, "name", 1),
                                   field_text(meta, "uid", 5), field_text(meta, "resourceVersion", 6)};
}

static void report_update(struct informer *informer, struct doc *object, const struct object_version *version)
{
    if (!version->name)
        return;

    enum version_change change = seen_versions_record(&informer->seen, version);
    if (change == VERSION_REPLACED)
        informer->options.deleted(informer->options.context, version->namespace, version->name);
    if (change != VERSION_SAME)
        informer->options.updated(informer->options.context, object);
}

static void note_success(struct informer *informer)
{
    informer->heard_ms = loop_now_ms(informer->loop);
    VALUE_ASSIGN(informer->error, NULL);
}

static void set_doubt(struct informer *informer, bool in_doubt)
{
    if (informer->in_doubt != in_doubt)
        client_doubt(informer->client, in_doubt);
    informer->in_doubt = in_doubt;
}

static void lose_position(struct informer *informer)
{
    VALUE_ASSIGN(informer->position, NULL);
    set_doubt(informer, true);
}

static void end_audit(struct informer *informer)
{
    int64_t interval_ms = informer->options.drift_interval_ms;

    listing_cancel(informer->audit);
    informer->audit = NULL;
    VALUE_ASSIGN(informer->audit_position, NULL);
    seen_versions_end_audit(&informer->seen);
    if (interval_ms > 0)
        timer_start(informer->audit_timer, loop_jitter(informer->loop, interval_ms * 3 / 4, interval_ms));
}

static void stop_requests(struct informer *informer)
{
    listing_cancel(informer->listing);
    call_cancel(informer->watch);
    informer->listing = NULL;
    informer->watch = NULL;
}

static void try_again_later(struct informer *informer)
{
    stop_requests(informer);
    timer_start(informer->retry, backoff_next(informer->loop, &informer->backoff_ms));
}

static void fail(struct informer *informer, const char *message, const char *cause)
{
    VALUE_ASSIGN(informer->error, atom_from(*cause ? cause : message));
    log_warning(message, "resource", plural_of(informer), "err", cause);
    if (informer->seen.auditing) /* a broken watch cannot clear its suspects */
        end_audit(informer);
    try_again_later(informer);
}

static void list_again_now(struct informer *informer)
{
    stop_requests(informer);
    end_audit(informer);
    VALUE_ASSIGN(informer->position, NULL);
    timer_soon(informer->retry);
}

static void repair_drift(struct informer *informer)
{
    const struct map *suspects = &informer->seen.suspects;
    const struct map_entry *first = suspects->items;

    series_add(informer->drift, (double)suspects->count);
    log_warning("The cache differs from the server, and is being repaired", "resource", plural_of(informer),
                "objects", number_text((int64_t)suspects->count).text, "namespace", first->first, "name",
                first->second);
    list_again_now(informer);
}

/* Versions are decimal numbers. For a server whose are not, DRIFT_PATIENCE_MS decides instead. */
static bool has_reached(atom position, atom target)
{
    size_t length = strlen(position), target_length = strlen(target);

    if (strspn(position, "0123456789") != length || strspn(target, "0123456789") != target_length)
        return false;
    return length != target_length ? length > target_length : strcmp(position, target) >= 0;
}

static bool is_older(atom version, atom other)
{
    return version && other && version != other && has_reached(other, version);
}

static void note_version(struct informer *informer, atom version)
{
    if (!informer->newest || is_older(informer->newest, version))
        VALUE_ASSIGN(informer->newest, version);
}

static void advance_to(struct informer *informer, const char *version)
{
    VALUE_ASSIGN(informer->position, atom_from(version));
    note_version(informer, informer->position);
}

static void on_rewound(struct informer *informer, atom version)
{
    log_warning("The API server has gone back in time, as after etcd is restored; listing everything again",
                "resource", plural_of(informer), "seen", informer->newest, "current", version);
    informer_start_over(informer);
    if (informer->options.rewound)
        informer->options.rewound(informer->options.context);
}

static void on_probed(void *context, const struct reply *reply)
{
    struct informer *informer = context;
    struct doc *list = reply->outcome == OUTCOME_OK ? reply_doc(reply) : NULL;
    atom version = atom_from(doc_get_text(doc_get(list, "metadata"), "resourceVersion"));

    informer->probe = NULL;
    timer_start(informer->probe_timer, PROBE_INTERVAL_MS);
    if (is_older(version, informer->newest_at_probe))
        on_rewound(informer, version);
    else if (version)
        note_version(informer, version);
}

/* A list is current, and has the server's version even if it is empty. This one reads a single key. */
static void probe(void *context)
{
    struct informer *informer = context;
    struct collection nothing = informer->options.collection;

    if (informer->access != LISTING_OK) {
        timer_start(informer->probe_timer, PROBE_INTERVAL_MS);
        return;
    }
    nothing.field_selector = "metadata.name=berth-probe";
    VALUE_ASSIGN(informer->newest_at_probe, informer->newest);
    informer->probe = client_send(informer->client, &(struct request){.path = collection_path(&nothing),
                                                                      .lane = LANE_WATCHES,
                                                                      .no_retry = true,
                                                                      .done = on_probed,
                                                                      .context = informer});
}

static void restart_probes(struct informer *informer)
{
    call_cancel(informer->probe);
    informer->probe = NULL;
    if (informer->options.probes)
        timer_start(informer->probe_timer, PROBE_INTERVAL_MS);
}

static void judge_audit(struct informer *informer)
{
    if (!informer->audit_position)
        return;
    if (informer->seen.suspects.count == 0)
        end_audit(informer);
    else if (informer->position && has_reached(informer->position, informer->audit_position))
        repair_drift(informer);
}

static void on_audit_item(void *context, struct doc *object)
{
    struct informer *informer = context;
    struct object_version version = version_of(object);

    if (version.name)
        seen_versions_compare(&informer->seen, &version);
}

static void on_audit_listed(void *context, enum listing_result result, const char *text)
{
    struct informer *informer = context;

    informer->audit = NULL;
    if (result != LISTING_OK) {
        log_warning("Cannot compare the cache with the server", "resource", plural_of(informer), "err", text);
        end_audit(informer);
        return;
    }
    seen_versions_suspect_unlisted(&informer->seen);
    VALUE_ASSIGN(informer->audit_position, atom_from(text));
    timer_start(informer->audit_timer, DRIFT_PATIENCE_MS);
    judge_audit(informer);
}

static void on_audit_timer(void *context)
{
    struct informer *informer = context;
    struct listing_options options = {
        informer->options.collection, true, on_audit_item, on_audit_listed, informer, NULL};

    options.collection.versions = NULL; /* only the version that is watched */
    if (informer->seen.suspects.count > 0) {
        repair_drift(informer);
    } else if (informer->position && !informer->error && !informer->seen.auditing) {
        seen_versions_begin_audit(&informer->seen);
        informer->audit = listing_start(informer->client, &options);
    } else {
        end_audit(informer);
    }
}

/* 410: the position is too old. 429: the server is busy, and a list would make that worse. */
static void on_watch_refused(struct informer *informer, int64_t status, const char *message)
{
    if (status == 403) /* whoever may list and not watch gets lists, as often as the backoff allows */
        VALUE_ASSIGN(informer->position, NULL);
    else if (status != 429)
        lose_position(informer);
    if (status != 410) {
        fail(informer, "Failed to watch", message);
        return;
    }
    log_verbose(2, "Listing again, since the watch cannot resume", "resource", plural_of(informer), "err",
                message);
    end_audit(informer);
    try_again_later(informer);
}

static void apply_event(struct informer *informer, const struct watch_event *event)
{
    struct object_version version = version_of(event->object);

    if (version.resource_version)
        advance_to(informer, version.resource_version);
    if (event->type == WATCH_ADDED || event->type == WATCH_MODIFIED)
        report_update(informer, event->object, &version);
    else if (event->type == WATCH_DELETED &&
             seen_versions_forget(&informer->seen, version.namespace, version.name))
        informer->options.deleted(informer->options.context, version.namespace, version.name);
    informer->backoff_ms = 0;
}

static void on_watch_data(void *context, struct buffer *received)
{
    struct informer *informer = context;
    struct bytes rest = {received->data, received->length};
    struct watch_event event;
    struct error err;
    enum frame_result result;
    AUTO(work) work = work_begin("applying changes");

    while ((result = watch_event_read(&informer->document, &rest, &event, &err)) == FRAME_READ) {
        if (event.type == WATCH_ERROR) {
            int64_t status = field_integer(event.object, "code", 6, 0, 999, 0);
            on_watch_refused(informer, status, atom_text(field_text(event.object, "message", 3)));
            return;
        }
        apply_event(informer, &event);
        work_tick();
    }
    if (result == FRAME_MALFORMED) {
        lose_position(informer);
        fail(informer, "Cannot read a watch event", err.text);
        return;
    }
    buffer_drop_front(received, received->length - rest.length);
    note_success(informer);
    judge_audit(informer);
}

static void on_watch_ended(void *context, const struct reply *reply)
{
    struct informer *informer = context;
    bool lasted = loop_now_ms(informer->loop) - informer->watch_started_ms >= 10 * SECOND_MS;

    informer->watch = NULL;
    if (lasted)
        informer->backoff_ms = 0;
    if (reply->outcome != OUTCOME_OK) {
        on_watch_refused(informer, reply->status, reply->message);
        return;
    }
    if (lasted)
        note_success(informer);
    if (informer->backoff_ms > 0) { /* it ended at once, with nothing to say */
        try_again_later(informer);
    } else {
        backoff_next(informer->loop, &informer->backoff_ms);
        timer_soon(informer->retry);
    }
}

static void start_watch(struct informer *informer)
{
    const struct collection *collection = &informer->options.collection;
    int64_t seconds = loop_jitter(informer->loop, SHORTEST_WATCH_S, LONGEST_WATCH_S);
    atom path = path_with_query(collection_path(collection), "resourceVersion", informer->position);
    struct request request = {
        .path = atom_format("%s&watch=true&allowWatchBookmarks=true&timeoutSeconds=%d", path, (int)seconds),
        .accept = collection_uses_protobuf(collection) ? CONTENT_PROTOBUF "," CONTENT_JSON : CONTENT_JSON,
        .lane = LANE_WATCHES,
        .timeout_ms = (seconds + WATCH_GRACE_S) * SECOND_MS,
        .stream = on_watch_data,
        .done = on_watch_ended,
        .context = informer,
    };

    informer->watch_started_ms = loop_now_ms(informer->loop);
    informer->watch = client_send(informer->client, &request);
}

static void on_list_item(void *context, struct doc *object)
{
    struct object_version version = version_of(object);

    report_update(context, object, &version);
}

static void on_moved(void *context, atom version)
{
    VALUE_ASSIGN(((struct informer *)context)->options.collection.resource.version, version);
}

/* A server that has just started refuses everything until it has loaded its rules. So what could be listed
 * before is kept until the refusal has lasted. */
static bool does_without(struct informer *informer, enum listing_result result)
{
    int64_t now_ms = loop_now_ms(informer->loop);

    if (result == LISTING_FAILED ||
        !(result == LISTING_NOT_FOUND ? informer->options.optional : informer->options.dispensable)) {
        informer->refused_until_ms = 0;
        return false;
    }
    if (result != LISTING_FORBIDDEN || informer->access != LISTING_OK)
        return true;
    if (!informer->refused_until_ms)
        informer->refused_until_ms = now_ms + REFUSAL_PATIENCE_MS;
    return now_ms >= informer->refused_until_ms;
}

static void on_listed(void *context, enum listing_result result, const char *text)
{
    struct informer *informer = context;

    informer->listing = NULL;
    if (result == LISTING_OK && is_older(atom_from(text), informer->newest_at_list)) {
        on_rewound(informer, atom_from(text));
        return;
    }
    if (result == LISTING_OK) {
        informer->search_ms = informer->refused_until_ms = 0;
        advance_to(informer, text);
        start_watch(informer);
    } else if (does_without(informer, result)) {
        informer->search_ms = MIN(MAX(informer->search_ms * 2, SHORTEST_SEARCH_MS), LONGEST_SEARCH_MS);
        timer_start(informer->retry, informer->search_ms);
    } else {
        fail(informer, "Failed to list", text);
        return;
    }
    informer->access = result;
    seen_versions_end_list(&informer->seen, informer->options.deleted, informer->options.context);
    note_success(informer);
    informer->synced = true;
    set_doubt(informer, false);
    if (informer->options.synced)
        informer->options.synced(informer->options.context);
}

static void resume(void *context)
{
    struct informer *informer = context;

    if (informer->position) {
        start_watch(informer);
        return;
    }
    end_audit(informer);
    seen_versions_begin_list(&informer->seen);
    on_moved(informer, informer->first_choice);
    VALUE_ASSIGN(informer->newest_at_list, informer->newest);
    informer->listing = listing_start(informer->client,
                                      &(struct listing_options){informer->options.collection, false,
                                                                on_list_item, on_listed, informer, on_moved});
}

/* A built-in resource is labelled with its kind, and any other with its plural. */
static const char *kind_label(struct api_resource resource)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (strcmp(kinds[kind].plural, resource.plural) == 0 &&
            strcmp(kinds[kind].group, atom_text(resource.group)) == 0)
            return kinds[kind].name;
    }
    return resource.plural;
}

struct informer *informer_new(struct client *client, const struct informer_options *options)
{
    struct informer *informer = NEW(informer);

    informer->client = client;
    informer->loop = client_loop(client);
    informer->options = *options;
    if (options->drift_interval_ms == 0)
        informer->options.drift_interval_ms = 10 * MINUTE_MS;
    collection_retain(&informer->options.collection);
    informer->first_choice = value_retain(informer->options.collection.resource.version);
    informer->access = LISTING_FAILED;
    informer->retry = timer_new(informer->loop, resume, informer);
    informer->audit_timer = timer_new(informer->loop, on_audit_timer, informer);
    informer->probe_timer = timer_new(informer->loop, probe, informer);
    restart_probes(informer);
    informer->drift = metric_series(&drift_total, LABELS(kind_label(options->collection.resource)));
    timer_soon(informer->retry);
    return informer;
}

void informer_free(struct informer *informer)
{
    if (!informer)
        return;
    stop_requests(informer);
    end_audit(informer);
    set_doubt(informer, false);
    call_cancel(informer->probe);
    timer_free(informer->probe_timer);
    timer_free(informer->retry);
    timer_free(informer->audit_timer);
    seen_versions_free(&informer->seen);
    document_free(&informer->document);
    collection_release(&informer->options.collection);
    value_release(informer->first_choice);
    value_release(informer->position);
    value_release(informer->newest);
    value_release(informer->newest_at_list);
    value_release(informer->newest_at_probe);
    value_release(informer->error);
    free(informer);
}

enum listing_result informer_access(const struct informer *informer)
{
    return informer->access;
}

struct api_resource informer_resource(const struct informer *informer)
{
    return informer->options.collection.resource;
}

bool informer_has_synced(const struct informer *informer)
{
    return informer->synced;
}

void informer_catch_up(struct informer *informer)
{
    informer->synced = false;
    list_again_now(informer);
}

void informer_start_over(struct informer *informer)
{
    VALUE_ASSIGN(informer->newest, NULL);
    seen_versions_distrust(&informer->seen);
    restart_probes(informer);
    set_doubt(informer, true);
    informer_catch_up(informer);
}

bool informer_is_fresh(const struct informer *informer)
{
    return informer->synced && !informer->in_doubt &&
           loop_now_ms(informer->loop) - informer->heard_ms < MINUTE_MS;
}

bool informer_keeps_up(const struct informer *informer)
{
    return !informer->error && (informer->position || informer_count(informer) == 0);
}

bool informer_has_reached(const struct informer *informer, const char *version)
{
    atom position = informer->position; /* NULL in the middle of a list */

    return position && (strcmp(position, version) == 0 || has_reached(position, version));
}

const char *informer_error(const struct informer *informer)
{
    return informer->error;
}

size_t informer_count(const struct informer *informer)
{
    return informer->seen.entries.count;
}
