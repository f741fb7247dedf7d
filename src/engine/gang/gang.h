/* gang.h: where a gang that is short of its minimum would go, all of it or none. It only plans.
 *
 *     if (gang_is_forming(cluster, pod)) {
 *         AUTO(gang_plan) plan = gang_decide(cluster, profile, pod, options, &random);
 *
 * Any other pod of a gang is placed alone, by an attempt, which keeps it in the gang's domain. */
#pragma once
#include "engine/gang/packing.h"
#include "engine/gang/plan.h"
#include "engine/placement.h"

/* `pod` is any of the gang's pods that wait, and all of them must be in the cluster. `gave_up_once` is as in
 * preemption.h. Changes nothing. */
struct gang_plan gang_decide(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                             struct decision_options options, bool gave_up_once, struct random *random);

/* The room to keep as it comes free, so that the gang can run once the pods now in its way have ended. It
 * stays on the nodes that it holds already while those will do. NULL if it could never fit. */
LIST(hold) gang_choose_holds(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                             struct random *random);
