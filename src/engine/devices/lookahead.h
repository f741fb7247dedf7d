/* lookahead.h: ways to see that part of a search holds no solution, without going there. None of them changes
 * which solution is found first. */
#pragma once
#include "engine/devices/problem.h"

/* Where a search stands: one option still needs some of its picks, and all later goals are open. */
struct frontier {
    struct goal *goal;
    const struct option *option;
    size_t next_pick;
    int64_t needed;
};

/* False only if the frontier cannot be completed. It may be wrong once the problem is out of work. */
bool frontier_is_promising(struct problem *problem, struct frontier frontier);

/* Links the devices that no option, constraint or counter can tell apart. */
void problem_find_twins(struct problem *problem);
