/* lingering.h: deleted pods that keep their room for a while, as they do in a cluster. A zeroed one is empty.
 */
#pragma once
#include "plan/workloads/workloads.h"

struct lingering {
    struct pointers pods; /* terminating, in the cluster; retained */
    unsigned
        waves_left; /* how often pods may yet linger until nothing else can happen; 0 if they go at once */
};

/* Puts a deleted pod back as a terminating one, unless its controller waits for it to go. */
void lingering_add(struct lingering *lingering, struct cluster *cluster, const struct deletion *deletion,
                   int64_t now_s);

/* Removes them all. Returns whether there were any. */
bool lingering_end(struct lingering *lingering, struct cluster *cluster);
void lingering_free(struct lingering *lingering);
