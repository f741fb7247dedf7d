/* decide.h: what becomes of a pod that has left the queue. Perhaps by way of extenders, it is bound, or given
 * back with a report and perhaps with victims. */
#pragma once
#include "control/scheduler/extender_round.h"
#include "control/scheduler/gangs.h"

/* It must not move. */
struct decider {
    struct pending *pending;
    struct bindings bindings;
    struct victims victims;
    struct extender_rounds rounds;
    struct gangs gangs;
    struct random random;
};

void decider_init(struct decider *decider, struct pending *pending, const struct extenders *extenders,
                  uint64_t seed, int64_t hold_room_after_ms);
void decider_free(struct decider *decider);
void decider_abandon(struct decider *decider); /* drops the work under way */

void decide(struct decider *decider, struct queued *entry);
