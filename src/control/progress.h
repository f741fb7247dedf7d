/* progress.h: how work that spans turns of the loop says where it stands, and tells of what it does. */
#pragma once
#include "base/error.h"
#include "base/value.h"

/* The answer of one step. Call again after any but the first and the last. */
enum progress {
    PROGRESS_DONE,
    PROGRESS_MADE,    /* and there is more to do at once */
    PROGRESS_BUSY,    /* a request is out, and should not be cut short */
    PROGRESS_WAITING, /* the error says for what */
    PROGRESS_FAILED,  /* the error says why */
};

PRINTF(2) enum progress progress_wait(struct error *err, const char *format, ...);
PRINTF(2) enum progress progress_fail(struct error *err, const char *format, ...);

enum dry_run { DRY_RUN_NONE, DRY_RUN_CLIENT, DRY_RUN_SERVER };

enum news_kind {
    NEWS_WARNING, /* `text` */
    NEWS_PROBLEM, /* `text`: one part has failed, and the rest goes on */
    NEWS_WAITING, /* for `text`, since `number` ms */

    /* Before anything is changed. `object` is the plan, whose blockers stop the command. */
    NEWS_DRAIN_PLANNED,
    NEWS_ROLL_PLANNED,

    /* About the node `name`. */
    NEWS_CORDONED,   /* `unchanged` if it was already */
    NEWS_UNCORDONED, /* likewise */
    NEWS_DRAINED,
    NEWS_UPDATING,
    NEWS_REBOOTED, /* since an earlier run began the command, which is therefore not run again */
    NEWS_UPDATED,  /* `unchanged` if it is left cordoned */
    NEWS_DEGRADED,
    NEWS_RELEASED, /* by a roll that is given up; `unchanged` unless that lifted a cordon */

    /* About the pod or Deployment `object`. */
    NEWS_EVICTING,
    NEWS_EVICTION_ACCEPTED,
    NEWS_EVICTION_REFUSED, /* for now: `text`, and it is asked again in `number` ms */
    NEWS_POD_GONE,
    NEWS_SURGED, /* to `number` replicas */
    NEWS_RESTORED,

    /* Of a rebalance. */
    NEWS_MOVING,     /* `object` is a move of its plan, whose pod has just been evicted */
    NEWS_REBALANCED, /* by `number` moves. `object` is its last plan, which has none */

    /* About the roll `name`, which has `number` of `total` nodes to update. */
    NEWS_ROLL_STARTED,
    NEWS_ROLL_RESUMED,
    NEWS_WAVE_BEGUN, /* `object` is the list of its nodes' names */
    NEWS_HEALTHY,    /* the health command has passed */
    NEWS_ROLL_FINISHED,
};

/* It ends with the call. */
struct news {
    enum news_kind kind;
    atom name;
    const void *object;
    const char *text;
    int64_t number, total;
    bool unchanged;
};

struct observer {
    void (*hear)(void *context, const struct news *news); /* may be NULL */
    void *context;
};

void observer_tell(const struct observer *observer, struct news news);
