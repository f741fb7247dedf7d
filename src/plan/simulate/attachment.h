/* attachment.h: a disk that attaches to one node stays there until its pods have gone. The scheduler does not
 * know that, so a pod that it sends elsewhere never starts. */
#pragma once
#include "engine/placement.h"

/* Why the pod could not start on the chosen node, or on another that the scheduler may prefer; or NULL. */
atom attachment_conflict(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                         const struct host *chosen, struct random random);
