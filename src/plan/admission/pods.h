/* pods.h: what the API server makes of a new pod. */
#pragma once
#include "engine/cluster.h"

/* Why it would refuse to create this admitted pod now, in its own words, or NULL. Quotas count the pods that
 * the cluster holds, terminating ones too, except one of the same name. */
atom admission_refuses_pod(const struct cluster *cluster, const struct pod *pod);

/* The pod with that verdict as its pod_refused(). A refused pod fits no node, has the reason as its message,
 * and uses no quota. Ask again to lift the mark. */
const struct pod *admission_judge_pod(const struct cluster *cluster, const struct pod *pod);
