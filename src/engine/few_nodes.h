/* few_nodes.h: some scattered nodes, packed into the first lanes of short columns, so that the loops that
 * work on whole words of nodes serve them too. */
#pragma once
#include "base/bitset.h"

struct few_nodes {
    uint32_t *slots; /* by lane */
    size_t count;
};

static inline size_t few_nodes_room(struct few_nodes nodes) /* whole words */
{
    return (nodes.count + 63) / 64 * 64;
}

struct few_nodes few_nodes_of(struct arena *arena, struct bitset nodes); /* with room for one more */
struct bitset few_nodes_lanes(struct arena *arena, struct few_nodes nodes);
struct bitset few_nodes_lanes_in(struct arena *arena, struct few_nodes nodes, struct bitset set);

/* A column by lane, from one by slot. It is 0 to the end of its last word. */
const uint32_t *few_nodes_integers(struct arena *arena, struct few_nodes nodes, const uint32_t *column);
const double *few_nodes_doubles(struct arena *arena, struct few_nodes nodes, const double *column);
