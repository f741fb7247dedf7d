/* lanes.h: where a client's calls wait, and which may leave next. `lanes` is an array of LANE_COUNT. */
#pragma once
#include "kube/call.h"
#include "kube/limiter.h"

struct lane_state {
    struct calls queued, delayed, in_flight;
    struct limiter limiter;
    struct shares *shares; /* or NULL */
    int64_t last_sent_us;
    struct series *limits[POOL_COUNT], *held_up;
};

/* Each shared lane gets a copy of the limiter. `component` and `host` label their metrics. */
void lanes_open(struct lane_state *lanes, size_t connections, struct limiter limiter, const char *component,
                atom host);

/* In the order of a call's life. One that is retried is queued again. */
void lane_join(struct lane_state *lane, struct call *call);
void lane_queue(struct lane_state *lane, struct call *call);
struct call *lanes_next(struct lane_state *lanes, enum lane which, int64_t now_us); /* or NULL */
void lane_send(struct lane_state *lane, struct call *call, int64_t now_us);
void lane_free_slot(struct lane_state *lane, struct call *call, const struct http_reply *answer,
                    bool is_throttled, int64_t now_us);

/* These are for a lane with shares. The first says when time alone may let a call leave, or INT64_MAX. */
int64_t lanes_next_due_us(const struct lane_state *lanes, enum lane which, int64_t now_us);
void lane_publish_metrics(const struct lane_state *lane);
