/* clear.h: makes room for one pending pod, on the node where that takes the fewest moves. */
#pragma once
#include "plan/rebalance/planner.h"

struct clear_order {
    const struct pod *pod; /* it fits none of `among` */
    const struct pod *beneficiary;
    const struct mandate *mandate;
    struct bitset among;
};

/* Moves pods and returns the node that the pod now fits, or else changes nothing and sets `*why`. */
const struct host *clear_a_node(struct rebalancing *planner, const struct clear_order *order, atom *why);
