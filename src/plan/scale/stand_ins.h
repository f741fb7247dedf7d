/* stand_ins.h: pods that do not exist yet, and that room is found for all the same. No real pod has a slash
 * in its name, as these do. */
#pragma once
#include "engine/gang_rules.h"
#include "plan/scale/lot.h"

enum { STAND_IN_LIMIT = 100000 }; /* in one decision */

/* The metadata of one of `size` stand-ins that are a gang of their own, whatever gang `model` names. */
const struct meta *stand_in_meta(const struct meta *model, atom gang_name, size_t index, size_t size);

/* Puts the pod in the cluster, and makes it a member. */
void stand_in_add(struct scale_planner *planner, struct lot *lot, const struct pod *pod, bool extra);

/* Makes the lot's members from the group's minResources alone. */
void stand_ins_for_group(struct scale_planner *planner, struct lot *lot, const struct gang *gang);

/* What the minResources ask for beyond the requests of these pods, and extra members that make it up. */
LIST(resource) resources_beyond(const struct gang *gang, const struct pointers *pods);
void stand_ins_for_rest(struct scale_planner *planner, struct lot *lot, const struct gang *gang,
                        LIST(resource) rest);
