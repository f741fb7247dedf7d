/* swap_search.h: looks for the best swap among some nodes, and makes it in the planner's cluster. */
#pragma once
#include "plan/scale/shrinkage.h"

struct swap_search {
    struct shrinkage *shrinkage;
    const struct map
        *reserved;     /* the names of nodes that a later search may take, and that this must leave be */
    bool is_under_way; /* so it buys nothing more, and any saving will do */
    int64_t work_limit;
    int64_t work; /* is added to */
};

/* `candidates` are verdicts, in order. Returns whether some of their nodes go. */
bool swap_search_among(struct swap_search *search, const struct pointers *candidates);

/* Whether any pod would have to move if the node went. A stand-in would. */
bool verdict_has_cargo(const struct scale_planner *planner, const struct scale_verdict *verdict);
