/* emptying.h: scale-down's policy for the evacuation of one node. */
#pragma once
#include "control/autoscaler/scaling.h"
#include "control/evacuation/evacuation.h"

/* Its values are retained. It must not move while it has an evacuation. */
struct emptying {
    const struct scaling *scaling;
    struct evacuation *evacuation;
    struct evacuation_policy policy;
    const struct node *node;
    struct kept_map judged; /* the UIDs of the pods that the last decision found room for, or saw leaving */
    bool occupied;
};

/* `node` must be in the mirror. */
void emptying_begin(struct emptying *emptying, const struct scaling *scaling, const struct node *node,
                    bool occupied);
void emptying_free(struct emptying *emptying); /* takes a zeroed one, and leaves it so */

/* As evacuation_step, but it fails when it has waited too long. */
enum progress emptying_step(struct emptying *emptying, struct error *err);
