/* remains.h: a pod that has been deleted and has yet to end. It gets a name and claims of its own, since a
 * new pod may take those that it had. */
#pragma once
#include "engine/cluster.h"

/* Puts it in the cluster, with the devices of `claims`, which it held, and returns it. */
const struct pod *remains_put(struct cluster *cluster, const struct pod *pod, LIST(device_claim) claims,
                              int64_t deletion_s);
