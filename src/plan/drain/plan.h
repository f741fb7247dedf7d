/* plan.h: what a drain has planned so far. */
#pragma once
#include "base/random.h"
#include "plan/drain/rules.h"

struct move {
    const struct pod *pod;
    const struct pod *replacement; /* NULL if nothing replaces it. It has no node if it is left pending */
    const struct pod *preemptor;   /* of a victim, whose wave is its preemptor's */
    atom why_pending;
    atom why_lost;  /* although it has a controller */
    int wave;       /* from 1 */
    bool pinned;    /* left pending, and no other node could take it however empty */
    bool surged;    /* the replacement comes first */
    bool with_gang; /* it has its room only if the other such pods of its gang go in the same wave */
};

/* A wave takes a running gang below its minimum. */
struct stoppage {
    atom gang;
    LIST(pod) pods; /* that it loses */
    int32_t running, minimum;
    int wave;
};

struct stoppages {
    struct stoppage *items;
    size_t count, capacity;
};

struct drain {
    struct cluster *cluster;
    const struct drain_options *options; /* borrowed */

    VEC(struct move) moves; /* evictions in their order, and the victims of preemption */
    VEC(struct blocker) blockers;
    VEC(struct blocker) conditions; /* budgets that an operator must lift, for `moves` to come true */
    struct stoppages stoppages;
    struct pointers skipped, leaving; /* pods */
    struct map warnings;              /* atoms, as keys and as values */
    struct map unknown;               /* what the answer rests on, such as a kind: a phrase, by its name */
    int wave_count;

    /* Private. */
    struct random random;
    struct map emptied; /* node names */
    struct map origins; /* by a replacement's namespace and name: its move's position plus one */
    struct drain_memory memory;
    VEC(struct drain_revision) revisions;
    struct bitset closed; /* the slots of `emptied` */
};

/* A move as it was before its replacement had to move too. */
struct drain_revision {
    size_t position;
    struct move move;
};

static inline struct drain_memory *drain_memory_of(struct drain *drain)
{
    return drain->options->memory ? drain->options->memory : &drain->memory;
}

static inline atom move_destination(const struct move *move)
{
    return move->replacement ? move->replacement->node_name : NULL;
}
