/* stowage.h: one search by price. It puts pods and places to the packer as numbers, and says where each pod
 * would go. That is a proposal: whoever asked must have the engine check it. */
#pragma once
#include "plan/scale/cargo.h"

/* A node that is to take pods. */
struct load {
    int32_t place;
    const struct host *host; /* NULL until it is bought */
};

/* Zero it, and set the first fields. */
struct stowage {
    struct scale_planner *planner;
    struct places places;
    struct cargoes cargo;
    const int32_t *spare; /* by supply: how many of its nodes may go. NULL if no place is a home. */
    double slack;         /* the share of every place's room that is to be left alone */
    int64_t most_bought;  /* or 0, if only the options limit that */
    int64_t work_limit;

    VEC(struct load) loads;
    int64_t work;
    struct arena arena;
};

/* Whether the search may buy from the group. */
bool stowage_may_buy(const struct scale_planner *planner, const struct supply *supply);
void stowage_offer(struct stowage *stowage, struct supply *supply);

/* Sets `loads`, and each cargo's `load`. The cluster is left as it was. */
void stowage_search(struct stowage *stowage);
void stowage_free(struct stowage *stowage);

/* Whether its scheduler keeps holds, which would bring the pod to its load. */
bool stowage_can_steer(const struct scale_planner *planner, const struct pod *pod);
