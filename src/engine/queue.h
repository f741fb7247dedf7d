/* queue.h: the pods that wait to be scheduled. It has one entry for each, and is told the time.
 *
 * A pod that fails is parked until a change could help it, then backs off. With nothing else to do, the
 * scheduler may take it after a tenth of its backoff, unless it failed with an error. */
#pragma once
#include "base/heap.h"
#include "engine/change.h"

enum queue_state {
    QUEUE_ACTIVE,
    QUEUE_BACKOFF,
    QUEUE_PARKED,
    QUEUE_GATED,
    QUEUE_FOLLOWING, /* another entry stands for its gang */
    QUEUE_DEFERRED,  /* active, but waiting for its turn at the extenders */
    QUEUE_TAKEN,     /* being decided or bound */
    QUEUE_STATE_COUNT,
};

struct queued {
    struct heap_link link, early_link;
    const struct pod *pod; /* retained, and kept up to date */
    enum queue_state state;
    uint64_t turn;                  /* among pods of one priority, the lowest goes first */
    int64_t added_ms;               /* since when it could be scheduled */
    int64_t failed_ms;              /* when its last attempt ended */
    int64_t due_ms;                 /* when its backoff or its time parked ends */
    int64_t early_ms;               /* when an idle scheduler may end its backoff */
    unsigned rejectors;             /* as in attempt.h; none if no change can help */
    int attempts, failures, errors; /* errors are counted while they are consecutive */
    bool gave_up_on_victim;
    bool leads_gang;        /* a change that would not help this pod may help the others */
    int64_t first_since_ms; /* when it began to go first */
    bool goes_first;        /* its gang is half bound */
};

struct queue_options {
    int64_t initial_backoff_ms, max_backoff_ms, max_parked_ms;

    /* Optional. Reports each move to a waiting state, with kube-scheduler's name for its cause. */
    void (*moved)(enum queue_state state, const char *cause);
};

struct queue {
    struct queue_options options;
    struct map entries; /* by (namespace, name) */
    struct heap heaps[QUEUE_STATE_COUNT], early;
    size_t counts[QUEUE_STATE_COUNT];
    struct map contenders; /* how many are active or backing off, by namespace */
    unsigned awaited;      /* at least the changes that parked pods wait for */
    uint64_t turns;
};

void queue_init(struct queue *queue, struct queue_options options);
void queue_free(struct queue *queue);

struct queued *queue_find(const struct queue *queue, const struct pod *pod); /* with its UID too; or NULL */
void queue_put(struct queue *queue, const struct pod *pod, bool gated, int64_t now_ms); /* adds or updates */
void queue_remove(struct queue *queue, const struct pod *pod);                          /* if it is there */

/* The most important pod that is due, or NULL. */
struct queued *queue_peek(struct queue *queue, int64_t now_ms);
struct queued *queue_peek_deferred(const struct queue *queue);
void queue_claim(struct queue *queue,
                 struct queued *entry); /* it stays taken until it is removed or given back */

/* Ways to give a pod back. `wake_ms` can end its time parked sooner than usual. */
void queue_park(struct queue *queue, struct queued *entry, unsigned rejectors, int64_t wake_ms,
                int64_t now_ms);
void queue_back_off(struct queue *queue, struct queued *entry, int64_t now_ms); /* after an error */
void queue_defer(struct queue *queue, struct queued *entry);
void queue_follow(struct queue *queue, struct queued *entry); /* until it is activated */
void queue_put_first(struct queue *queue, struct queued *entry, bool goes_first, int64_t now_ms);
void queue_activate(struct queue *queue, struct queued *entry); /* from any state but gated */

void queue_unpark(struct queue *queue, struct queued *entry, const char *cause); /* if it is parked */
void queue_notice(struct queue *queue, const struct change *change); /* unparks whom it may help */

int64_t queue_next_due_ms(const struct queue *queue); /* when queue_peek may next find a pod; or INT64_MAX */
