/* policy.h: what a drain, a roll, a scale-down or a rebalance decides about its evacuation, and what it is
 * told. */
#pragma once
#include "control/eviction.h"
#include "plan/drain/drain.h"

/* What a rebalance wants done next. A zeroed one is empty. It lasts until the next sweep. */
struct chosen_wave {
    struct pointers evictions, surges; /* pods of the evacuation's nodes, in order */
    struct map holds;                  /* a LIST(hold) by the name of one of those nodes */
};

struct evacuation_policy {
    /* A drain's evacuation takes its nodes. A roll's and a scale-down's have been taken already. A
     * rebalance's stay in use, and it stops if anyone takes them. */
    enum holder holder;
    struct drain_options plan; /* its judge also sees the pods that the server lists at the end */
    int64_t grace_s;           /* as in eviction.h */
    bool grace_is_limit;
    bool holds_are_kept; /* by the scheduler of `plan.config`, although no pod has shown that yet */
    int64_t skip_wait_s; /* pods that are this far past their deletion time are not waited for; 0 for never */
    int64_t operator_timeout_ms; /* for the plan's conditions, during which nothing is evicted */
    bool on_trial;               /* a drain that stops before its first eviction takes its own cordons back */

    /* Optional, and given `plan.context`. */
    void (*prepare)(void *context,
                    struct cluster *cluster); /* changes the what-if that each plan starts from */
    /* Of the pods that stay to the end, these are then asked to leave, once, and are not waited for. */
    bool (*leaves_last)(void *context, const struct pod *pod);

    /* A rebalance's, in place of a plan that empties the nodes. It is asked before each wave, once the last
     * is replaced. The evacuation ends when this is DONE and has chosen no pod. */
    enum progress (*choose)(void *context, struct chosen_wave *wave, struct error *err);
};

enum delay_kind {
    DELAY_SERVER,
    DELAY_PERMISSION,  /* to evict `pod` */
    DELAY_DEPARTURE,   /* of `pod` */
    DELAY_REPLACEMENT, /* its own, or another evacuation's */
};

/* What an evacuation was last waiting for, or failed over. Its values last until the next step. */
struct delay {
    enum delay_kind kind;
    const struct pod *pod;
    atom node;        /* NULL if no one node is at fault */
    int64_t since_ms; /* when a pod last left, or was last replaced */
};
