/* gauge.h: how well the nodes would serve one goal, for a placed pod and the others like it. */
#pragma once
#include "engine/plugins/plugins.h"
#include "model/rebalance_policy.h"

/* It lasts as long as its attempt, and does not follow the cluster. */
struct gauge {
    const struct attempt *attempt;
    const struct mandate *mandate;
    const struct map *siblings; /* how many of them each host has. Only GOAL_NO_DUPLICATES needs it */
    struct spread_loads loads;
    struct neighbour_terms terms;
};

enum outlook { OUTLOOK_WORSE, OUTLOOK_SAME, OUTLOOK_BETTER };

/* The attempt's pod must be on its node. */
struct gauge gauge_take(const struct attempt *attempt, const struct mandate *mandate,
                        const struct map *siblings);

/* How far such a pod on this node is from the goal; 0 if it meets it. */
int32_t gauge_fault(const struct gauge *gauge, const struct host *home);
atom gauge_describe_fault(const struct gauge *gauge, const struct host *home);

/* Both are of a node that has passed the filters, for a pod that leaves `home`. A lower cost is better. */
enum outlook gauge_outlook(const struct gauge *gauge, const struct host *home, const struct host *host);
int32_t gauge_cost(const struct gauge *gauge, const struct host *home, const struct host *host);
