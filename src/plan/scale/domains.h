/* domains.h: the topology domains in which groups could give a gang nodes. */
#pragma once
#include "plan/scale/supply.h"

struct scale_domain {
    LIST(label) labels;
    const struct supply *only; /* if a label is each node's own: the group whose one new node is the domain */
};

struct scale_domains {
    struct scale_domain *items;
    size_t count, capacity;
};

static inline void scale_domains_free(struct scale_domains *domains)
{
    VEC_FREE(*domains);
}

/* Never none. Without keys it is the whole cluster. */
struct scale_domains scale_domains_find(const struct scale_planner *planner, atom_list keys);

/* Keeps demands and purchases inside the domain, until they are released. */
void scale_domain_confine(struct scale_planner *planner, atom_list keys, const struct scale_domain *domain);
void scale_domain_release(struct scale_planner *planner);

atom scale_domain_name(const struct scale_domain *domain); /* "rack=a", or NULL */
