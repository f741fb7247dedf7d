/* rights.h: the rights that scaling needs, in the cluster and where its machines are. */
#pragma once
#include "control/autoscaler/scaling.h"
#include "control/clearance.h"

/* Zero it. */
struct scaling_clearance {
    struct clearance cluster, machines;
};

void scaling_clearance_free(struct scaling_clearance *clearance);

/* Whether the node can be emptied and its machine deleted, so that no pod moves in vain. As clearance_step.
 */
enum progress clear_removal(struct scaling_clearance *clearance, const struct scaling *scaling,
                            const struct node_group *group, struct member member, struct error *err);

/* Logs what is missing for the groups that there are, once. Returns false until then. */
bool survey_rights(struct scaling_clearance *clearance, const struct scaling *scaling);
