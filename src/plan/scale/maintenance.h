/* maintenance.h: what the drains and rolls that are under way leave for scale-down. */
#pragma once
#include "plan/drain/drain.h"

/* A zeroed one is empty. Nothing is retained. */
struct maintenance {
    struct map revisions; /* of the rolls that have not finished */
    struct map promised;  /* by a node's name: whose holds or pods are to take its room */
};

/* Takes the room that they count on, inside the caller's what-if. Where no holds say which that is, the pods
 * are moved as their drain would move them. */
void maintenance_survey(struct maintenance *maintenance, struct cluster *cluster,
                        const struct drain_options *options);
void maintenance_free(struct maintenance *maintenance);

/* Why the node must stay for their sake, or NULL. */
atom maintenance_need_of(const struct maintenance *maintenance, const struct node *node);
