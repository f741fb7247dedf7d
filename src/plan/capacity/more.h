/* more.h: how many more of a workload's pods would be admitted and placed, without preempting. */
#pragma once
#include "plan/setting.h"

/* Pods that can get in each other's way are placed one by one, and no more than this many. */
#define MORE_PLACED_LIMIT 150000
#define MORE_CLAIMING_LIMIT 10000 /* if each makes claims of its own */

/* It retains its atoms. A zeroed one is empty. */
struct more {
    int64_t count;
    size_t present;         /* its pods that have a node already */
    atom limit;             /* what runs out first: "cpu on 2 nodes, and memory on 1" */
    bool at_least;          /* the count stopped at one of berth's limits, or a search did */
    uint64_t unknown_kinds; /* KIND_BITs of those that were not read, and might allow fewer */
    struct map by_node;     /* counts, by name; empty where a quota leaves open which nodes get the pods */
};

/* Leaves the cluster as it was, and sweeps values. */
struct more more_count(struct setting *setting, const struct workload *workload);
void more_free(struct more *more);
