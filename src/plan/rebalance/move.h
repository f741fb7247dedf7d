/* move.h: moves one pod, if its replacement is sure to land somewhere better. */
#pragma once
#include "plan/rebalance/planner.h"

struct move_order {
    const struct pod *pod;
    const struct mandate *mandate;
    const struct map *siblings; /* as in gauge.h */

    /* For GOAL_ROOM, where any other node is better. */
    const struct pod *beneficiary;
    const struct pointers *shunned; /* hosts; may be NULL */
    atom destination;               /* to take if a hold can send it there; or NULL */
};

/* Makes the move in the cluster and records it, or else changes nothing and returns why not. */
atom try_move(struct rebalancing *planner, const struct move_order *order);
