#include "control/scheduler/reports.h"

#include "base/log.h"
#include "control/scheduler/bodies.h"
#include "io/backoff.h"

#include <sys/queue.h>

enum { MOST_IN_FLIGHT = 16, MOST_BESIDE_BINDS = 2 };

/* Each version is the pod with the refusal and nomination in question. */
struct report {
    struct reports *reports;
    const struct pod *wanted;
    const struct pod *written; /* or being written; NULL if the server's version is unknown */
    struct call *call;
    TAILQ_ENTRY(report) link;
    bool waiting;
};

struct reports {
    struct client *client;
    const struct mirror *mirror;
    loop_callback *written;
    void *context;
    struct map by_name;
    TAILQ_HEAD(, report) waiting;
    size_t in_flight;
    struct timer *pause; /* started after a failure */
    int64_t backoff_ms;
};

static void end_pause(void *context)
{
    (void)context; /* the turn that follows sends */
}

struct reports *reports_new(struct client *client, const struct mirror *mirror, loop_callback *written,
                            void *context)
{
    struct reports *reports = NEW(reports);

    *reports = (struct reports){.client = client,
                                .mirror = mirror,
                                .written = written,
                                .context = context,
                                .pause = timer_new(client_loop(client), end_pause, NULL)};
    TAILQ_INIT(&reports->waiting);
    return reports;
}

void reports_free(struct reports *reports)
{
    reports_abandon(reports);
    timer_free(reports->pause);
    free(reports);
}

static bool says_the_same(const struct pod *a, const struct pod *b)
{
    return a && b && a->refusal == b->refusal && a->nominated_node == b->nominated_node &&
           a->generation == b->generation;
}

static void set_waiting(struct report *report, bool waiting)
{
    if (waiting && !report->waiting)
        TAILQ_INSERT_TAIL(&report->reports->waiting, report, link);
    else if (!waiting && report->waiting)
        TAILQ_REMOVE(&report->reports->waiting, report, link);
    report->waiting = waiting;
}

static void review(struct report *report)
{
    set_waiting(report, !report->call && !says_the_same(report->wanted, report->written));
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

void reports_forget(struct reports *reports, const struct pod *pod)
{
    struct report *report = map_remove(&reports->by_name, pod->meta->namespace, pod->meta->name);

    if (!report)
        return;
    set_waiting(report, false);
    reports->in_flight -= report->call != NULL;
    call_cancel(report->call);
    value_release(report->wanted);
    value_release(report->written);
    free(report);
}

bool reports_withdraw(struct reports *reports, const struct pod *pod)
{
    const struct report *report = find(reports, pod);

    if (report && report->call)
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
    reports->in_flight--;
    if (reply->outcome != OUTCOME_OK && reply->status != 404)
        log_warning("Cannot update a pod's status", "err", reply->message);
    if (reply->outcome == OUTCOME_OK) {
        reports->backoff_ms = 0;
    } else if (!hopeless) {
        VALUE_ASSIGN(report->written, NULL);
        if (!timer_is_started(reports->pause))
            timer_start(reports->pause, backoff_next(client_loop(reports->client), &reports->backoff_ms));
    }
    review(report);
    reports->written(reports->context);
}

void reports_send(struct reports *reports, bool binds_are_waiting)
{
    size_t most = binds_are_waiting ? MOST_BESIDE_BINDS : MOST_IN_FLIGHT;
    struct report *report;

    while (reports->in_flight < most && !timer_is_started(reports->pause) &&
           (report = TAILQ_FIRST(&reports->waiting))) {
        const struct pod *reported = mirror_reported(reports->mirror, report->wanted);
        AUTO(buffer) body = {0};
        body_for_refusal(report->wanted,
                         reported && reported->refusal ? 0 : loop_unix_s(client_loop(reports->client)),
                         &body);
        VALUE_ASSIGN(report->written, report->wanted);
        report->call =
            client_send(reports->client, &(struct request){.method = "PATCH",
                                                           .path = object_path(report->wanted, "status"),
                                                           .content_type = CONTENT_STRATEGIC_PATCH,
                                                           .accept = CONTENT_PROTOBUF,
                                                           .body = body.data,
                                                           .done = on_written,
                                                           .context = report});
        reports->in_flight++;
        set_waiting(report, false);
    }
}

size_t reports_in_flight(const struct reports *reports)
{
    return reports->in_flight;
}
