/* hold_keeping.h: whether a plan may count on the scheduler to send pods where it has put them. */
#pragma once
#include "plan/setting.h"

enum hold_keeping { HOLDS_BY_LEASE, HOLDS_KEPT, HOLDS_IGNORED };

/* The Lease is the one that the configuration names. Where the input lacks it, berth is taken to be the
 * scheduler. Either finding comes with a warning, unless the Lease is berth's. */
bool scheduler_keeps_holds(struct setting *setting, enum hold_keeping told);

/* Whether a hold would decide where this pod goes. Another scheduler's pods heed none. */
static inline bool holds_steer(bool are_kept, const struct config *config, const struct pod *pod)
{
    return are_kept && config_profile(config, pod->shape->scheduler_name);
}
