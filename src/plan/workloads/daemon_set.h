/* daemon_set.h: the DaemonSet controller, which keeps a pod on each node that the template allows. */
#pragma once
#include "plan/workloads/rollout.h"

/* Takes the first steps. Returns NULL if there are no more to take. `pods` are the set's, as values. */
struct rollout *daemon_set_start(struct journal *journal, const struct workload *set, const struct map *pods,
                                 bool may_replace);
