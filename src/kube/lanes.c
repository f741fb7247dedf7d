#include "kube/lanes.h"

#include "base/log.h"
#include "io/metrics.h"
#include "kube/resource.h"

enum {
    NOTABLY_SLOW_MS = 2000,
    EVENT_TRICKLE_US = 100 * 1000, /* between events, while other requests keep the server busy */
};

static struct metric slot_limit = {
    .name = "berth_request_slots",
    .help = "How many requests may be in flight, for prompt flows and for slow ones.",
    .type = METRIC_GAUGE,
    .labels = {"client", "host", "lane", "pool"}};
static struct metric held_up = {
    .name = "berth_requests_held_up",
    .help = "Requests that wait because their own kind is slow or refused in their namespace.",
    .type = METRIC_GAUGE,
    .labels = {"client", "host", "lane"}};

void lanes_open(struct lane_state *lanes, size_t connections, struct limiter limiter, const char *component,
                atom host)
{
    for (enum lane which = LANE_ORDINARY; which <= LANE_EVENTS; which++) {
        const char *name = which == LANE_EVENTS ? "events" : "ordinary";
        lanes[which] = (struct lane_state){
            .limiter = limiter,
            .shares = shares_new(which == LANE_EVENTS ? (connections + 1) / 2 : connections),
            .limits = {metric_series(&slot_limit, LABELS(component, host, name, "prompt")),
                       metric_series(&slot_limit, LABELS(component, host, name, "slow"))},
            .held_up = metric_series(&held_up, LABELS(component, host, name))};
    }
    for (struct lane_state *lane = lanes; lane < lanes + LANE_COUNT; lane++) {
        TAILQ_INIT(&lane->queued.list);
        TAILQ_INIT(&lane->delayed.list);
        TAILQ_INIT(&lane->in_flight.list);
    }
}

static atom flow_kind(const struct request *request, struct path_subject subject)
{
    return atom_format("%s %s", request->method, atom_text(subject.resource));
}

void lane_join(struct lane_state *lane, struct call *call)
{
    if (!lane->shares)
        return;

    struct path_subject subject = path_subject(call->request.path);
    call->ticket.rank = call->request.urgent ? -1 : (int64_t)call->request.rank;
    shares_join(lane->shares, &call->ticket, subject.namespace, flow_kind(&call->request, subject));
}

void lane_queue(struct lane_state *lane, struct call *call)
{
    call_move(call, &lane->queued);
    if (lane->shares)
        shares_queue(lane->shares, &call->ticket);
}

/* Events cost the server almost as much as binds, so they only trickle while binds queue there. */
struct call *lanes_next(struct lane_state *lanes, enum lane which, int64_t now_us)
{
    struct lane_state *lane = &lanes[which];

    if (!lane->shares)
        return TAILQ_FIRST(&lane->queued.list);
    if (which == LANE_EVENTS && now_us - lane->last_sent_us < EVENT_TRICKLE_US &&
        shares_keep_server_busy(lanes[LANE_ORDINARY].shares))
        return NULL;
    return (struct call *)shares_next(lane->shares, now_us);
}

void lane_send(struct lane_state *lane, struct call *call, int64_t now_us)
{
    call_move(call, &lane->in_flight);
    lane->last_sent_us = call->sent_us = now_us;
    if (lane->shares)
        shares_send(lane->shares, &call->ticket, now_us);
}

void lane_free_slot(struct lane_state *lane, struct call *call, const struct http_reply *answer,
                    bool is_throttled, int64_t now_us)
{
    const char *complaint = NULL;

    if (!lane->shares)
        return;
    if (is_throttled) {
        int64_t wait_ms = MIN(answer->retry_after_ms, LONGEST_RETRY_AFTER_MS);
        shares_throttled(lane->shares, &call->ticket, wait_ms < 0 ? -1 : wait_ms * 1000, now_us);
        complaint = wait_ms < 0 ? "Requests are refused as too many; an admission webhook may be the cause"
                                : "The server asks for fewer requests";
    } else {
        shares_answered(lane->shares, &call->ticket, answer->status / 100 == 2, now_us);
        if (answer->sends > 0 && now_us - call->sent_us >= NOTABLY_SLOW_MS * INT64_C(1000))
            complaint = "Requests are slow; an admission webhook may be the cause";
    }
    if (complaint && log_enabled(0)) { /* a command without a log has its own words for delays */
        struct path_subject subject = path_subject(call->request.path);
        log_warning(complaint, "namespace", subject.namespace, "request", flow_kind(&call->request, subject));
    }
}

int64_t lanes_next_due_us(const struct lane_state *lanes, enum lane which, int64_t now_us)
{
    const struct lane_state *lane = &lanes[which];
    int64_t due_us = shares_next_due_us(lane->shares, now_us);

    if (which == LANE_EVENTS && lane->queued.count > 0 && now_us < lane->last_sent_us + EVENT_TRICKLE_US)
        return MIN(due_us, lane->last_sent_us + EVENT_TRICKLE_US);
    return due_us;
}

void lane_publish_metrics(const struct lane_state *lane)
{
    for (enum slot_pool pool = 0; pool < POOL_COUNT; pool++)
        series_set(lane->limits[pool], (double)shares_limit(lane->shares, pool));
    series_set(lane->held_up,
               (double)(lane->queued.count + lane->delayed.count - shares_waiting_in_line(lane->shares)));
}
