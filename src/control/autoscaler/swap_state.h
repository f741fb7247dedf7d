/* swap_state.h: how far consolidation has come. None of it is stored: a successor finds the nodes that were
 * bought, and searches again with them. */
#pragma once
#include "base/kept_map.h"

enum swap_stage { SWAP_LOOKING, SWAP_BUYING, SWAP_MOVING };

/* A zeroed one is looking. The nodes that are to go, with their holds, are in the history. */
struct swap_state {
    enum swap_stage stage;
    int64_t since_ms; /* when a swap was first found; or later, when this one last got on */
    size_t cursor;
    int losses; /* swaps in a row that were called off with the bill higher than before */

    struct kept_map awaited; /* a group's id, by the plan's name for each node that was ordered */
    struct kept_map present; /* the names of the nodes that those groups had before */
    size_t left;             /* old nodes that have yet to go */
    double saving;           /* for an hour: when it was first found; or later, so far */
    bool has_failed;         /* the removal of one of those */
};
