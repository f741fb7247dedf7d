/* move.h: moves one pod, if its replacement is sure to land somewhere better. */
#pragma once
#include "plan/rebalance/planner.h"

struct move_order {
    const struct pod *pod;
    const struct mandate *mandate;
    const struct map *siblings; /* as in gauge.h */

    /* For GOAL_ROOM and GOAL_RELIEF, which have no gauge. */
    atom purpose;               /* unless it has a beneficiary */
    const struct bitset *among; /* the nodes that are better; NULL for any other */
    const struct pod *beneficiary;
    atom destination; /* to take if a hold can send it there; or NULL */
};

/* Makes the move in the cluster and records it, or else changes nothing and returns why not. */
atom try_move(struct rebalancing *planner, const struct move_order *order);
