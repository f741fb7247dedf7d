/* clearance.h: a check of rights before the first write, for a step that must not block. */
#pragma once
#include "control/progress.h"
#include "control/runtime.h"
#include "kube/rights.h"

/* Zero it. It must not move once it has started. */
struct clearance {
    struct runtime *runtime;
    struct client *client;
    LIST(right) rights; /* retained, as are the verdicts' values */
    struct review *review;
    struct verdicts verdicts;
    bool answered;
    int64_t retry_ms;
};

void clearance_start(struct clearance *clearance, struct runtime *runtime, struct client *client,
                     LIST(right) rights);
void clearance_free(struct clearance *clearance); /* it can be started again */

static inline bool clearance_has_started(const struct clearance *clearance)
{
    return clearance->runtime != NULL;
}

/* FAILED if a right is missing. If the server refuses to say, it is DONE, and the writes will show. */
enum progress clearance_step(struct clearance *clearance, struct error *err);
