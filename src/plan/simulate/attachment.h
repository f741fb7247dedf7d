/* attachment.h: a disk that attaches to one node stays there until its pods have gone. The scheduler does not
 * know that, so a pod that it sends elsewhere never starts. */
#pragma once
#include "engine/cluster.h"

/* Why the pod could not start on the node, or NULL. */
atom attachment_conflict(const struct cluster *cluster, const struct pod *pod, const struct host *host);
