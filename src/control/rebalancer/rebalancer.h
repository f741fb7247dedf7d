/* rebalancer.h: `berth rebalance`. A run plans, moves the first wave, and plans again, until nothing is left
 * to move. With an interval it is a controller, which runs again and again and outlasts a failed wave.
 *
 * It checks its rights and takes its Lease first. Its task fails with ERROR_TOLD if a single run leaves
 * something unmended, and a controller's with ERROR_INTERRUPTED when it is told to stop. */
#pragma once
#include "control/evacuation/evacuation.h"
#include "control/rebalancer/report.h"
#include "control/task.h"
#include "plan/hold_keeping.h"
#include "plan/rebalance/rebalance.h"

struct rebalancer_options {
    struct rebalance_options plan; /* it fills in `keeps_holds`, and what is for a run that is under way */
    const struct config *config;   /* the scheduler's; borrowed, as are the values here */
    enum hold_keeping hold_keeping;
    struct election_config election;
    int64_t interval_ms;     /* between runs; 0 for a single one */
    int64_t wave_timeout_ms; /* 0 for none */
    uint64_t seed;
};

struct rebalancer;

/* Its owner makes the runtime follow the cluster. */
struct rebalancer *rebalancer_new(struct runtime *runtime, const struct rebalancer_options *options,
                                  struct observer observer);
void rebalancer_free(struct rebalancer *rebalancer); /* takes NULL */
struct task *rebalancer_task(struct rebalancer *rebalancer);
