/* round.h: one wave of a rebalance, and the evacuation that carries it out. The pods that may not go at once
 * are left for the next plan, so that none is evicted on a stale one. */
#pragma once
#include "control/evacuation/evacuation.h"
#include "plan/rebalance/rebalance.h"

struct round_move {
    struct rebalance_move move; /* its pods, detail and workload are retained */
    int32_t siblings_to_stay;   /* how many of its controller's pods its node has if the wave goes to plan */
    bool accepted;
};

/* Zero it, and set the first fields. It must not move while it is under way. */
struct round {
    struct runtime *runtime;
    struct observer observer;
    struct evacuation_policy policy; /* its holder and its callback are filled in */

    /* These may be read. */
    struct evacuation *evacuation; /* NULL unless it is under way */
    VEC(struct round_move) moves;
    atom hindrance; /* retained: what first kept a pod from going */

    /* Private. */
    struct kept_map holds;
    LIST(pod) arrivals; /* retained */
    bool offered;
};

/* Once the plan's what-if has been undone. */
void round_begin(struct round *round, const struct rebalance *plan);

/* One that moves nothing. It ends the surges, or else takes down the notices, that a killed rebalance has
 * left. Returns whether there are any. */
bool round_begin_tidying(struct round *round, bool surges);

enum progress round_step(struct round *round, bool may_evict, struct error *err);
void round_free(struct round *round); /* it can begin again */

bool round_has_evicted(const struct round *round, const struct round_move *move);
bool round_has_brought_back(const struct round *round, const struct round_move *move); /* to the same node */
