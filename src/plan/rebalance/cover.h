/* cover.h: the fewest pods whose requests add up to what a node lacks for another. */
#pragma once
#include "engine/cluster.h"

enum { MOST_DISPLACED = 32 }; /* for one pending pod */

/* Puts the pods that free the most first. Returns a lower bound on how many must go, which is above
 * MOST_DISPLACED if they will not do. */
size_t cover_rank(const struct host *host, const struct pod *pending, struct pointers *pods);

/* A bound that is no higher, from the most that any one pod on the node asks of each resource. */
size_t cover_bound(const struct host *host, const struct pod *pending, LIST(resource) largest);
LIST(resource) largest_requests(const struct host *host);

/* Of pods that have been ranked. It adds nothing if only a long search could tell, or no request is short. */
void cover_find(const struct host *host, const struct pod *pending, const struct pointers *pods,
                struct pointers *chosen);
