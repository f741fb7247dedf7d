/* stateful_set.h: the StatefulSet controller, which starts pods upwards and replaces them downwards. */
#pragma once
#include "plan/workloads/rollout.h"

/* Takes the first steps. `pods` are the set's, as values. */
struct rollout *stateful_set_start(struct journal *journal, const struct workload *set,
                                   const struct map *pods, bool may_replace);

/* Adds the pods that wait for their turn. They are not put in the cluster, but their claims are. */
void stateful_set_held_back(const struct rollout *rollout, struct pointers *pods);
