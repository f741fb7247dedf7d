/* simulation.h: one seeded run. Schedulers, autoscalers, two drains, a roll and a rebalance share a random
 * cluster through a storm of faults, and then through a calm in which all of them must come to an end. */
#pragma once
#include "base/error.h"

struct simulation_result {
    bool passed;
    struct error failure;
    uint64_t digest; /* of the trace */
    int drains_done, rolls_done, machines_added, machines_deleted, surges, holds_kept, gang_pods_bound;
    int pods_rebalanced, swaps_done;
};

struct simulation_result simulate_seed(uint64_t seed);
