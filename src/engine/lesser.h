/* lesser.h: for each node, a sum over the pods that are less important than a preemptor. The sums below each
 * priority are kept until the node's pods change. */
#pragma once
#include "engine/cluster.h"

/* What one pod adds to a sum. `input` is a value. */
struct measure {
    int64_t (*of)(const struct cluster *cluster, const void *input, const struct pod *pod);
};

extern const struct measure measure_request; /* of a resource */
extern const struct measure measure_answer;  /* 1 if it answers a query, in a state that the query counts */

struct lesser_sum {
    int64_t sum;     /* at most AMOUNT_LIMIT */
    int64_t largest; /* of its terms */
};

/* By slot, and right for `nodes`. It lasts until the next trim, or the next call with this measure and input.
 */
const struct lesser_sum *lesser_sums(struct cluster *cluster, const struct measure *measure,
                                     const void *input, int32_t priority, struct bitset nodes);

/* Keeps the nodes whose sum is above 0. */
void lesser_keep_nodes(struct cluster *cluster, const struct measure *measure, const void *input,
                       int32_t priority, struct bitset nodes);
