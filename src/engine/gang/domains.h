/* domains.h: the nodes, divided by a gang's topology keys, level by level. A domain is a whole path of
 * labels, so racks of one name in two blocks are two domains. */
#pragma once
#include "engine/gang/fitting.h"

struct gang_domain {
    const struct gang_domain *parent;
    size_t depth;    /* how many keys define it */
    uint32_t *slots; /* of its nodes */
    uint32_t node_count;
    int32_t placed;    /* how many of the gang's pods it has already */
    int32_t most;      /* no more of the members than this fit */
    int64_t tightness; /* how many of the hardest class fit. Less is tighter */
};

struct level {
    struct gang_domain **domains; /* the best first */
    size_t count;
};

struct levels {
    atom_list keys; /* the required, and then the preferred from the widest */
    struct level by_depth[2 * TOPOLOGY_LEVEL_LIMIT + 2];
    size_t widest, narrowest; /* the depths that may be used */
};

/* Its memory is the fitting's. */
struct levels levels_find(struct fitting *fitting);

/* Works out what fits from the classes' `room`, and sorts each level: by the gang's pods that a domain has,
 * then by how many more it may take, then the tightest first. */
void levels_rank(const struct fitting *fitting, struct levels *levels);

/* Fill a set of the fitting's size. The second chooses as few of the domain's parts as may hold `count` pods,
 * and returns false if that would be all of it. */
void domain_nodes(const struct gang_domain *domain, struct bitset nodes);
bool domain_fewest_parts(const struct levels *levels, const struct gang_domain *domain, int32_t count,
                         struct bitset nodes);

/* What the domain lacks of the gang's `min_resources`, or NULL. Pods that come later can only go there. */
atom domain_shortfall(struct fitting *fitting, const struct levels *levels, const struct gang_domain *domain);

atom domain_name(const struct fitting *fitting, const struct levels *levels,
                 const struct gang_domain *domain); /* "block=1,rack=a"; NULL for the whole cluster */
