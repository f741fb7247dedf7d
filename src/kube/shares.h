/* shares.h: which waiting request may leave next, and how many may be in flight. It is told the time.
 *
 * A flow is the requests of one kind in one namespace, since those are what an admission webhook selects.
 * Flows that answer promptly share one pool of slots, and slow ones another, so no request waits for a slow
 * one's slot. In each pool the flow with the fewest in flight goes first. A request that waits for a webhook
 * keeps a seat in the server's priority level, so a new flow sends just one until it has been answered. */
#pragma once
#include "base/heap.h"
#include "base/value.h"

#include <sys/queue.h>

#define SHARES_PATIENCE_MS 250 /* a request that takes longer makes its flow slow */

struct shares;
struct flow;

enum slot_pool { POOL_PROMPT, POOL_SLOW, POOL_COUNT };

/* A request's part in it. Its owner sets `rank`; the rest is private. */
struct ticket {
    struct heap_link link;
    TAILQ_ENTRY(ticket) young_link;
    struct flow *flow;
    int64_t rank; /* in a flow the lowest goes first. A negative one goes ahead of other flows too */
    uint64_t number;
    int64_t sent_us;
    enum { TICKET_ASIDE, TICKET_WAITING, TICKET_SENT } state;
    enum slot_pool pool;
    bool is_probe; /* its flow was allowed no other */
};

/* Each pool starts with `slots`. The prompt one may grow to three times that, and the slow one to twice. */
struct shares *shares_new(size_t slots);
void shares_free(struct shares *shares); /* takes NULL; after every ticket has left */

void shares_join(struct shares *shares, struct ticket *ticket, atom namespace, atom kind);
void shares_queue(struct shares *shares, struct ticket *ticket); /* a repeat keeps its first place */
void shares_leave(struct shares *shares, struct ticket *ticket, int64_t now_us); /* from any state */

void shares_pass_time(struct shares *shares, int64_t now_us);            /* before the next three */
struct ticket *shares_next(const struct shares *shares, int64_t now_us); /* NULL if none may leave now */
void shares_send(struct shares *shares, struct ticket *ticket, int64_t now_us);
int64_t shares_next_due_us(const struct shares *shares, int64_t now_us); /* when time alone may change it */

/* Each sets the ticket aside. Only a success measures speed. With no Retry-After, -1, only the flow waits. */
void shares_answered(struct shares *shares, struct ticket *ticket, bool succeeded, int64_t now_us);
void shares_throttled(struct shares *shares, struct ticket *ticket, int64_t retry_after_us, int64_t now_us);

struct flow_state {
    size_t waiting;
    bool is_held_up; /* by something of its own, so that those of other flows would leave sooner */
    bool is_stalled; /* and not merely new, long, or behind a crowded server */
};

struct flow_state shares_flow(const struct shares *shares, atom namespace, atom kind, int64_t now_us);
size_t shares_waiting_in_line(const struct shares *shares); /* in flows that are not stalled */
size_t shares_limit(const struct shares *shares, enum slot_pool pool);
bool shares_keep_server_busy(const struct shares *shares); /* many in flight are only queueing there */
