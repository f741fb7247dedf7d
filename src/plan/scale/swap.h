/* swap.h: has the engine carry out a proposed swap, in the planner's cluster. Only a swap that passes here is
 * ever shown or made. */
#pragma once
#include "plan/scale/shrinkage.h"
#include "plan/scale/stowage.h"

struct refused {
    struct scale_verdict *verdict;
    struct scale_verdict as_kept; /* what it would say, if the node is given up on */
    bool may_clear;               /* a budget only has to recover */
};

/* Zero it, and set the first fields. */
struct swap_trial {
    struct shrinkage *shrinkage;
    struct pointers donors; /* the verdicts of the nodes that go, in order */

    /* Where their pods are to go: one or the other. */
    struct stowage *stowage;      /* which may buy nodes */
    const struct kept_map *lists; /* a hold_list by a donor's name */

    VEC(struct refused) refused; /* the donors that could not be emptied */
    bool at_limit;               /* a limit on the cluster's size stopped the purchases */
    int64_t bought;              /* until then */
};

/* Returns whether every node could be bought and every donor emptied. The swap is then in the plan and in the
 * cluster. Otherwise nothing has changed. */
bool swap_try(struct swap_trial *trial);
void swap_trial_free(struct swap_trial *trial);
