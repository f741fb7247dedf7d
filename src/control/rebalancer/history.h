/* history.h: what a rebalancer has tried, so that it stops moving a workload whose moves do no good. */
#pragma once
#include "control/rebalancer/round.h"

/* A zeroed one is empty. All but the first are by workload_title. */
struct rebalance_history {
    struct pointers evicted; /* retained: the pods of this run */
    struct kept_map resting; /* why it is left alone */

    /* Private. */
    struct kept_map rests_until, hindered_since; /* times */
    struct kept_map planned;                     /* how many moves the last plan had for it */
    struct kept_map just_moved;                  /* it lost a pod in the last round */
};

void history_begin_run(struct rebalance_history *history, int64_t now_ms);
void history_free(struct rebalance_history *history);

/* `failure` is why the round was stopped, or NULL. Returns whether it evicted a pod. */
bool history_note_round(struct rebalance_history *history, const struct round *round, const char *failure);

/* Returns false, and the plan must be made again, if it shows that the last moves of a workload were in vain.
 */
bool history_note_plan(struct rebalance_history *history, const struct rebalance *plan, int64_t now_ms);
