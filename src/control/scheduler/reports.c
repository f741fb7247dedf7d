#include "control/scheduler/reports.h"

#include "base/log.h"
#include "control/scheduler/bodies.h"
#include "kube/pauses.h"

#include <sys/queue.h>

enum {
    MOST_IN_FLIGHT = 16,
    MOST_BESIDE_BINDS = 2,
    MOST_NAMESPACES = 128,
    POSTPONED_MS = 1000,
};

/* Each version is the pod with the refusal and nomination in question. */
struct report {
    struct reports *reports;
    const struct pod *wanted;
    const struct pod *written; /* or being written; NULL if the server's version is unknown */
    struct call *call;
    TAILQ_ENTRY(report) link;   /* in its namespace's line, or among the postponed */
    int64_t postponed_until_ms; /* or 0 */
    bool waiting;
};

TAILQ_HEAD(report_line, report);

struct reports {
    struct client *client;
    const struct mirror *mirror;
    loop_callback *written;
    void *context;
    struct map by_name;
    struct map waiting;   /* a line for each namespace; they take turns */
    struct map in_flight; /* counts by namespace */
    size_t turn;
    struct report_line postponed;
    struct write_pauses pauses;
};

struct reports *reports_new(struct client *client, const struct mirror *mirror, loop_callback *written,
                            void *context)
{
    struct reports *reports = NEW(reports);

    *reports = (struct reports){.client = client, .mirror = mirror, .written = written, .context = context};
    TAILQ_INIT(&reports->postponed);
    return reports;
}

void reports_free(struct reports *reports)
{
    reports_abandon(reports);
    map_free(&reports->waiting);
    map_free(&reports->in_flight);
    pauses_clear(&reports->pauses);
    free(reports);
}

static bool says_the_same(const struct pod *a, const struct pod *b)
{
    return a && b && a->refusal == b->refusal && a->nominated_node == b->nominated_node &&
           a->generation == b->generation;
}

static void set_waiting(struct report *report, bool waiting)
{
    if (waiting == report->waiting)
        return;

    struct map *lines = &report->reports->waiting;
    atom namespace = report->wanted->meta->namespace;
    struct report_line *line = map_get(lines, namespace, NULL);
    if (!line) {
        line = NEW(report_line);
        TAILQ_INIT(line);
        map_put(lines, namespace, NULL, line);
    }
    if (waiting)
        TAILQ_INSERT_TAIL(line, report, link);
    else
        TAILQ_REMOVE(line, report, link);
    if (TAILQ_EMPTY(line))
        free(map_remove(lines, namespace, NULL));
    report->waiting = waiting;
}

static void review(struct report *report)
{
    set_waiting(report, !report->call && !report->postponed_until_ms &&
                            !says_the_same(report->wanted, report->written));
}

static void end_postponement(struct report *report)
{
    if (report->postponed_until_ms)
        TAILQ_REMOVE(&report->reports->postponed, report, link);
    report->postponed_until_ms = 0;
}

static struct report *find(const struct reports *reports, const struct pod *pod)
{
    return map_get(&reports->by_name, pod->meta->namespace, pod->meta->name);
}

bool reports_want(struct reports *reports, const struct pod *pod, const struct refusal *refusal)
{
    struct report *report = find(reports, pod);
    struct pod wanted = *pod;

    if (!report) {
        report = NEW(report);
        report->reports = reports;
        report->written = value_retain(mirror_reported(reports->mirror, pod));
        report->wanted = value_retain(report->written);
        map_put(&reports->by_name, pod->meta->namespace, pod->meta->name, report);
    }
    if (refusal || report->wanted)
        wanted.refusal = refusal ? refusal : report->wanted->refusal;
    bool news = !says_the_same(&wanted, report->wanted);
    VALUE_ASSIGN(report->wanted, pod_intern(&wanted));
    review(report);
    return news;
}

void reports_postpone(struct reports *reports, const struct pod *pod)
{
    struct report *report = find(reports, pod);

    if (!report || !report->waiting)
        return;
    set_waiting(report, false);
    report->postponed_until_ms = loop_now_ms(client_loop(reports->client)) + POSTPONED_MS;
    TAILQ_INSERT_TAIL(&reports->postponed, report, link);
}

void reports_forget(struct reports *reports, const struct pod *pod)
{
    struct report *report = map_remove(&reports->by_name, pod->meta->namespace, pod->meta->name);

    if (!report)
        return;
    set_waiting(report, false);
    end_postponement(report);
    if (report->call)
        map_add(&reports->in_flight, pod->meta->namespace, NULL, -1);
    call_cancel(report->call);
    value_release(report->wanted);
    value_release(report->written);
    free(report);
}

bool reports_withdraw(struct reports *reports, const struct pod *pod)
{
    const struct report *report = find(reports, pod);

    if (report && report->call && call_has_left(report->call))
        return false;
    reports_forget(reports, pod);
    return true;
}

void reports_abandon(struct reports *reports)
{
    while (reports->by_name.count > 0)
        reports_forget(reports, ((struct report *)reports->by_name.items[0].value)->wanted);
}

static void on_written(void *context, const struct reply *reply)
{
    struct report *report = context;
    struct reports *reports = report->reports;
    bool hopeless = reply->outcome == OUTCOME_REFUSED &&
                    (reply->status == 400 || reply->status == 404 || reply->status == 422);

    report->call = NULL;
    map_add(&reports->in_flight, report->wanted->meta->namespace, NULL, -1);
    if (reply->outcome != OUTCOME_OK && reply->status != 404)
        log_warning("Cannot update a pod's status", "err", reply->message);
    if (reply->outcome == OUTCOME_OK) {
        pauses_note_success(&reports->pauses, report->wanted->meta->namespace);
    } else if (!hopeless) {
        VALUE_ASSIGN(report->written, NULL);
        pauses_note_failure(&reports->pauses, client_loop(reports->client), report->wanted->meta->namespace,
                            reply);
    }
    review(report);
    reports->written(reports->context);
}

static void send_report(struct report *report)
{
    struct reports *reports = report->reports;
    const struct pod *reported = mirror_reported(reports->mirror, report->wanted);
    AUTO(buffer) body = {0};

    body_for_refusal(report->wanted,
                     reported && reported->refusal ? 0 : loop_unix_s(client_loop(reports->client)), &body);
    VALUE_ASSIGN(report->written, report->wanted);

    struct request request = status_patch(report->wanted, &body, on_written, report);
    report->call = client_send(reports->client, &request);
    map_add(&reports->in_flight, report->wanted->meta->namespace, NULL, 1);
    set_waiting(report, false);
}

static struct flow_state flow_in(const struct reports *reports, atom namespace)
{
    return client_flow(reports->client, LANE_ORDINARY, namespace, ATOM("PATCH pods/status"));
}

size_t reports_in_line(const struct reports *reports)
{
    size_t count = 0;

    MAP_EACH (entry, reports->in_flight) {
        struct flow_state flow = flow_in(reports, entry->first);
        count += flow.is_stalled ? 0 : MIN(flow.waiting, (size_t)(intptr_t)entry->value);
    }
    return count;
}

static size_t count_moving(const struct reports *reports)
{
    size_t count = 0;

    MAP_EACH (entry, reports->in_flight)
        count += flow_in(reports, entry->first).is_held_up ? 0 : (size_t)(intptr_t)entry->value;
    return count;
}

/* Returns when a pause that it met will end, or INT64_MAX. */
static int64_t send_waiting(struct reports *reports, bool binds_are_waiting, int64_t now_ms)
{
    size_t most = binds_are_waiting ? MOST_BESIDE_BINDS : MOST_IN_FLIGHT;
    int64_t due_ms = INT64_MAX;

    if (reports->waiting.count == 0) {
        if (reports->in_flight.count == 0)
            pauses_clear(&reports->pauses);
        return due_ms;
    }
    for (size_t skipped = 0, moving = count_moving(reports);
         skipped < reports->waiting.count && moving < most && reports->in_flight.count < MOST_NAMESPACES;) {
        struct map_entry entry = reports->waiting.items[reports->turn++ % reports->waiting.count];
        int64_t resumes_ms = pauses_end_ms(&reports->pauses, entry.first);
        if (resumes_ms > now_ms)
            due_ms = MIN(due_ms, resumes_ms);
        if (resumes_ms > now_ms || flow_is_full(flow_in(reports, entry.first))) {
            skipped++;
            continue;
        }
        send_report(TAILQ_FIRST((struct report_line *)entry.value));
        moving = count_moving(reports);
        skipped = 0;
    }
    return due_ms;
}

int64_t reports_send(struct reports *reports, bool binds_are_waiting)
{
    int64_t now_ms = loop_now_ms(client_loop(reports->client));
    struct report *next;

    while ((next = TAILQ_FIRST(&reports->postponed)) && next->postponed_until_ms <= now_ms) {
        end_postponement(next);
        review(next);
    }

    int64_t due_ms = send_waiting(reports, binds_are_waiting, now_ms);
    return next ? MIN(next->postponed_until_ms, due_ms) : due_ms;
}
