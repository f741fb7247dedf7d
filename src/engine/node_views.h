/* node_views.h: what depends only on nodes and on one interned input: the nodes that pass a test, and the
 * domains of a topology key. Each is computed once, and then only for the nodes that have changed. A view
 * lasts until the nodes change or the next trim. */
#pragma once
#include "engine/nodes.h"

struct node_views;

struct node_test {
    bool (*passes)(const void *input, const struct node *node);

    /* Takes out of `nodes` all that do not pass, without visiting them. May be NULL. */
    void (*narrow)(struct node_views *views, const void *input, struct bitset nodes);
};

struct domain {
    atom value;
    size_t nodes;    /* 0 if its number is unused */
    size_t slot_sum; /* so the slot of its node, if it has only one */
};

enum { DOMAIN_SETS = 16 };

/* The nodes grouped by their value for one label. Domain 0 holds those without it. */
struct topology {
    uint32_t *domain_of; /* by slot */
    struct bitset labelled;
    VEC(struct domain) domains;
    struct map numbers; /* by value */
    VEC(uint32_t) unused;
    size_t shared;                      /* domains with several nodes; none, for hostnames */
    struct bitset members[DOMAIN_SETS]; /* of the first domains but 0, which is all of them for zones */
};

struct node_views {
    struct nodes *nodes;
    struct cache sets, topologies;
};

void node_views_init(struct node_views *views, struct nodes *nodes);

/* `input` is a value, or NULL. The set must not be changed. */
struct bitset node_views_set(struct node_views *views, const struct node_test *test, const void *input);
const struct topology *node_views_topology(struct node_views *views, atom key);
