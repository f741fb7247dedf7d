/* lot.h: pods that are of use only together, so that nodes are bought for all of them or for none. */
#pragma once
#include "plan/scale/demand.h"

/* Ranks that no pod's priority reaches. */
#define RANK_FIRST INT64_MAX
#define RANK_LAST INT64_MIN

struct lot {
    atom title;              /* "gang ml/train" */
    const void *subject;     /* the object that its stand-ins are for, if events can be about it */
    struct demands members;  /* they are one gang, except for any `extra` ones */
    int64_t rank, created_s; /* it goes before pods whose priority is no higher than its rank */
    bool may_buy, placed;
    bool takes_any_room; /* if it cannot be placed whole, since it has been promised room */

    /* While it is not placed. */
    atom note;
    LIST(group_refusal) refusals;
};

struct lot *lot_new(struct scale_planner *planner, atom title, int64_t rank, int64_t created_s);
struct demand *lot_add(struct scale_planner *planner, struct lot *lot, const struct pod *pod);
const struct demand *lot_leader(const struct lot *lot); /* any member of the gang */

/* Places its minimum on the nodes there are, and then any other member that fits; or changes nothing. */
bool lot_place(struct scale_planner *planner, struct lot *lot);

/* Gives each lot up to `last_rank` its turn, and single pods theirs in between. The planner's `demands` are
 * those whose turn it is. */
void lots_take_turns(struct scale_planner *planner, int64_t last_rank,
                     void (*singles)(struct scale_planner *planner),
                     void (*whole)(struct scale_planner *planner, struct lot *lot));

/* After the last turn: their members join the planner's `demands`. */
void lots_dissolve(struct scale_planner *planner);
