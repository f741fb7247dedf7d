/* terminating.h: whether all that keeps a pod out is pods that are already on their way. */
#pragma once
#include "plan/explain/explanation.h"

/* For a pod that fits on no node. The cluster is left as it was. */
struct terminating_obstacle find_terminating_obstacle(struct cluster *cluster, const struct profile *profile,
                                                      const struct pod *pod);
