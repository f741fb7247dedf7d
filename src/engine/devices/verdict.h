/* verdict.h: whether some claims can be allocated together on one node. */
#pragma once
#include "base/memory.h"

enum device_outcome {
    DEVICES_FOUND,
    DEVICES_LACKING,
    DEVICES_POOL_INVALID, /* they are lacking, and a pool that the node reaches is broken */
    DEVICES_UNDECIDED,    /* the search ran out of work */
    DEVICES_ERROR,        /* as of a selector. kube-scheduler then gives up on every node. */
};

#define REASON_DEVICES_LACKING "cannot allocate all claims"
#define REASON_DEVICES_UNDECIDED "timed out trying to allocate devices"

/* How far a node is from meeting claims that it cannot. */
struct device_gap {
    double shortfall; /* the shares of each request that do not match, and that are not available, summed */
    bool lacks_class; /* for some request it has no device of any class that would do */
};

struct device_verdict {
    uint64_t reached_at; /* on the index's clock; 0 if it must not be used again */
    uint8_t outcome;     /* enum device_outcome */
    bool rests_on_wide_pool;
    int32_t score; /* more for earlier subrequests */
};

/* Work is counted in steps of a few nanoseconds, so that a seed replays a search. Each node may take
 * NODE_WORK until an attempt has spent ATTEMPT_WORK, then only enough for a search that hardly backs up, and
 * after OVERDRAFT_WORK more, nothing. */
enum { NODE_WORK = 4000000, ATTEMPT_WORK = 20000000, SPARE_NODE_WORK = 4000, OVERDRAFT_WORK = 40000000 };
