/* shrinkage.h: what scale-down and consolidation share while they take nodes out of the planner's cluster. */
#pragma once
#include "plan/drain/drain.h"
#include "plan/scale/planner.h"

struct shrinkage {
    struct scale_planner *planner;
    struct drain_options options; /* without `among` */
    struct map verdicts;          /* by the node's name */
    struct pointers unusable;     /* the names of members that are not ready */
    struct map sizes;             /* by group: the machines that it can count on */
    struct map removed;           /* how many, by group */
    struct map moved;             /* by a pod's namespace and name: its place in the plan's moves, plus one */
    struct map warned;
};

/* Gives the plan a verdict on each member, by the rules that do not depend on which others go. */
struct shrinkage shrinkage_begin(struct scale_planner *planner);
void shrinkage_free(struct shrinkage *shrinkage);

/* The slots of the nodes that may take pods, in the planner's arena. */
struct bitset shrinkage_open_nodes(const struct shrinkage *shrinkage);

int32_t shrinkage_spare(const struct shrinkage *shrinkage,
                        const struct group_plan *group); /* nodes above its minimum */
bool shrinkage_is_at_minimum(const struct shrinkage *shrinkage,
                             struct scale_verdict *verdict); /* which then keeps the node */
void shrinkage_count_removal(struct shrinkage *shrinkage, const struct scale_verdict *verdict, int sign);

void verdict_blame(struct scale_verdict *verdict, const struct blocker *blocker); /* and keeps the node */

/* Adds the drain's moves and warnings to the plan. When consolidating, the nodes that they lead to stay. */
void shrinkage_adopt(struct shrinkage *shrinkage, const struct drain *drain);
