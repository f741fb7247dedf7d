/* replicas.h: the controllers whose pods are interchangeable: Deployments, ReplicaSets,
 * ReplicationControllers and Jobs. */
#pragma once
#include "plan/workloads/rollout.h"

/* Takes the first steps. Returns NULL if there are no more to take. `pods` are the workload's, as values. */
struct rollout *replicas_start(struct journal *journal, const struct workload *workload,
                               const struct map *pods, bool may_replace);

/* Adds the pods that a Deployment is yet to make. They are not put in the cluster. */
void replicas_held_back(struct rollout *rollout, struct pointers *pods);
