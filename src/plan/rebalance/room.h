/* room.h: the pending pods and gangs of a rebalance. */
#pragma once
#include "plan/rebalance/planner.h"

/* Places those that fit as things are, since the scheduler is about to. The rest go in `waiting`, in its
 * order. */
void admit_pending(struct rebalancing *planner, struct pointers *waiting);

/* Moves pods so that those fit, and places them. It passes over any that has a node by now. */
void make_room(struct rebalancing *planner, const struct pointers *waiting, const struct mandate *mandate);
