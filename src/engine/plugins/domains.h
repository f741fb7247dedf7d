/* domains.h: counts of pods by topology domain, which spreading and pod affinity share. They are summed from
 * sparse counts by node, so they cost no more than the nodes that hold such pods. */
#pragma once
#include "engine/plugins/plugin.h"

struct domain_counts {
    atom key;
    const struct topology *topology;
    int32_t *counts;       /* by domain; always 0 for the nodes without the key */
    struct bitset holders; /* the nodes whose pods were counted */
    bool any;
};

/* A rule that passes while a node's domain counts at most so many pods. */
struct headcount {
    const struct domain_counts *domains;
    const struct query *query; /* NULL if it counts placed pods' anti-affinity terms: */
    const struct placed_term
        *placed;            /* this one, or else all that query_split divides and the incoming pod answers */
    struct bitset eligible; /* the nodes whose pods count */
    int32_t most;
};

struct domain_counts domain_counts_new(const struct attempt *attempt, atom key);

/* Adds `weight` for each pod on one of the `eligible` nodes. */
void domain_counts_add(struct domain_counts *domains, const struct counts *pods, int32_t weight,
                       struct bitset eligible);

/* The same for the pods that answer a query, to counts that are empty. */
void domain_counts_fill(struct domain_counts *domains, struct pod_index *index, const struct query *query,
                        struct bitset eligible);

/* Lasts as long as the attempt. */
const struct headcount *headcount_new(const struct attempt *attempt, struct headcount headcount);

/* The candidates in the domains that count at least `least`, which is positive. */
struct bitset domain_counts_reaching(const struct attempt *attempt, const struct domain_counts *domains,
                                     int32_t least);

/* Adds at least the nodes whose domain's count is not 0. */
void domain_counts_find_touched(const struct domain_counts *domains, struct bitset touched);

/* The candidates that lack the key. */
struct bitset domain_counts_unlabelled(const struct attempt *attempt, const struct domain_counts *domains);

/* "topology.kubernetes.io/zone=a" */
void domain_describe(const struct domain_counts *domains, const struct host *host, struct buffer *out);
