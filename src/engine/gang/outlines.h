/* outlines.h: what is known of each node's less important pods without a visit to them. It lets a gang that
 * preempts pass over the nodes that cannot be the cheapest to clear. */
#pragma once
#include "engine/gang/fitting.h"
#include "engine/plugins/resources_fit.h"

struct outline {
    bool is_empty;
    bool is_plain; /* every one of them may go, and takes no other with it */
    bool has_leavers;
    bool has_budgets; /* the node has, perhaps for its other pods */
    bool is_guarded;  /* every one of them would be charged to a budget */
    int32_t lowest_priority;
};

struct outlines {
    struct outline *by_slot; /* in the fitting's memory */
    struct map amounts;      /* by resource: a `struct lesser_sum` for each slot, in the same memory */
};

/* Of the fitting's nodes as they are now, for the resources that its classes ask for. */
struct outlines outlines_draw(struct fitting *fitting);
void outlines_free(struct outlines *outlines);

/* Counts them all out of a plain node's room. */
void outlines_vacate(const struct outlines *outlines, size_t slot, struct room *room);

/* No fewer of them must go for the room to hold `count`. It is still true once some have gone. */
int64_t outlines_fewest_victims(const struct outlines *outlines, size_t slot, const struct room *room,
                                int32_t count);
