/* topology_spread.h: how the pods lie that a pod's spread constraints count. */
#pragma once
#include "engine/plugins/domains.h"

/* One constraint. It lasts as long as its attempt, and does not follow the cluster. */
struct spread_load {
    const struct spread *spread;
    const struct selector *selector;
    struct domain_counts domains;
    struct bitset eligible; /* the nodes whose pods count */
    int32_t fewest, most;   /* in any of their domains; `fewest` is 0 while they are short of minDomains */
};

struct spread_loads {
    struct spread_load *items;
    size_t count;
};

/* Of the hard or the soft constraints that count the attempt's pod itself. That may be on a node. */
struct spread_loads topology_spread_measure(const struct attempt *attempt, bool hard);

static inline int32_t spread_load_at(const struct spread_load *load, size_t slot)
{
    return load->domains.counts[load->domains.topology->domain_of[slot]];
}
