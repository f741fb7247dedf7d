/* pod_affinity.h: required pod affinity and anti-affinity, as they bear on pods that are placed already. */
#pragma once
#include "engine/plugins/domains.h"

/* It lasts as long as its attempt, and does not follow the cluster. */
struct neighbour_term {
    struct domain_counts domains;
    int32_t own; /* how much of the count in its own domain is the pod itself */
    bool attracts;
    bool is_sum; /* of all the terms that other pods have with this key */
};

struct neighbour_terms {
    struct neighbour_term *items;
    size_t count;
};

/* Both are for an attempt's pod that is on a node. The second has the anti-affinity of others to it too. */
struct neighbour_terms pod_affinity_measure_ties(const struct attempt *attempt);
struct neighbour_terms pod_affinity_measure_conflicts(const struct attempt *attempt);

/* For such a pod on this node: how many pods it must not be near, and how many terms nobody else answers. */
int32_t pod_affinity_breaches(struct neighbour_terms terms, size_t slot);

/* The first single term behind those, of which there must be some. The cluster must be as it was measured. */
struct neighbour_term pod_affinity_first_breached(const struct attempt *attempt, struct neighbour_terms terms,
                                                  size_t slot);

/* For a pod that has been taken off `host`. If that leaves others without the neighbour that they require, it
 * narrows `near` to the nodes where the pod would still be that. */
void pod_affinity_keep_near(const struct attempt *attempt, const struct host *host, struct bitset near);
