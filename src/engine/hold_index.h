/* hold_index.h: what is left of each hold (model/hold.h), by the node where the room is. It costs nothing
 * while there is no list. */
#pragma once
#include "engine/nodes.h"

/* A hold, as one list has it. The node or pod with the list keeps its values alive. */
struct held {
    const struct hold *hold;
    atom source, owner; /* the name of that object, retained; and whose the list is */
    size_t position;    /* in the list */
    int32_t matching;   /* pods on the hold's node that it is for, and that are not terminating */
    int32_t left;       /* how many pods it still keeps room for */
};

struct hold_index {
    const struct nodes *nodes;
    struct map by_node;            /* `struct pointers` of `struct held`: pool by pool, in order of use */
    struct map by_place;           /* by (source, position) */
    struct multimap by_controller; /* by (namespace, name) */
    struct cache columns;          /* by (resource, priority) */
};

void hold_index_init(struct hold_index *index, const struct nodes *nodes);
void hold_index_free(struct hold_index *index); /* it must be empty */

/* Only cluster.c changes the index, once the table of nodes has changed. Either node may be NULL. */
void hold_index_replace_node(struct hold_index *index, const struct node *before, const struct node *after);
void hold_index_replace_pod(struct hold_index *index, const struct pod *before, const struct pod *after);
void hold_index_count_pod(struct hold_index *index, const struct pod *placed, int sign);

static inline bool hold_index_is_empty(const struct hold_index *index)
{
    return index->by_node.count == 0;
}

/* Never NULL. Each item is a `struct held`, used up or not. */
const struct pointers *hold_index_on(const struct hold_index *index, atom node_name);

/* The holds for the pod's controller, on all nodes. Each entry's value is a `struct held`. */
const struct map *hold_index_of_controller(const struct hold_index *index, const struct pod *pod);
const struct held *hold_index_at(const struct hold_index *index, atom source, size_t position);

/* How much the holds of at least this priority keep: on one node, and by slot. */
int64_t hold_index_amount(const struct hold_index *index, atom node_name, atom resource, int64_t priority);
const double *hold_index_column(struct hold_index *index, atom resource, int32_t priority);

bool hold_is_for(const struct hold *hold, const struct pod *pod); /* never, if it is sealed */
int64_t hold_amount(const struct hold *hold, atom resource);      /* for one pod, so 1 of "pods" */
int32_t hold_count_matching(const struct hold *hold, const struct host *host); /* takes NULL */
int held_compare_places(const struct held *a, const struct held *b);           /* by source, then as listed */
