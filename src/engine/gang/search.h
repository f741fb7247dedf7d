/* search.h: placing a fitting's members on a set of nodes. What is placed stays in the cluster and in
 * `fitting->placed`, for the caller's what-if to undo. */
#pragma once
#include "engine/gang/fitting.h"

/* Whether the deficit could be met. If not, nothing has changed. It first tries the members in order by the
 * profile's scores, then packs them, and then backtracks for as long as the fitting has work left. */
bool search_nodes(struct fitting *fitting, struct bitset nodes, struct deficit *deficit);

/* Places as many as one pass can, packed, and returns the first that it left out, or NULL. */
const struct gang_member *search_as_far_as_possible(struct fitting *fitting, struct bitset nodes,
                                                    struct deficit *deficit);

void search_forget(struct fitting *fitting); /* for when that what-if has been undone */
