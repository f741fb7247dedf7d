/* bindings_state.h: the bindings that are under way, for bindings.h and the steps of each. */
#pragma once
#include "control/scheduler/claim_writes.h"
#include "control/scheduler/extenders.h"
#include "control/scheduler/pending.h"

/* Its owner fills in the first two fields, and those of `claims`. */
struct bindings {
    struct pending *pending;
    const struct extenders *extenders;
    struct claim_writes claims;
    struct map all;     /* a set of those under way */
    struct map stalled; /* those that wait for volumes, for claims or for a report to be written */
    struct multimap by_node;
    bool may_resume; /* set it when any of it may have happened */
};
