/* blind_spots.h: what the scheduler may still decide while some kinds are unknown.
 *
 * kube-scheduler places nothing until it can list every kind. berth holds back only the pods whose rules
 * would be misled by an empty list. A kind that the server lacks is not unknown: it has no objects. */
#pragma once
#include "engine/cluster.h"
#include "model/profile.h"

/* Whether that release's kube-scheduler reads the kind, so that its rights cover it. */
static inline bool is_used_by_release(enum kind kind, int release)
{
    if (KIND_BIT(kind) & DEVICE_KINDS)
        return release >= (kind == KIND_DEVICE_TAINT_RULE ? 37 : 34);
    return kind != KIND_ATTACHMENT || release >= 32;
}

/* An unknown kind that could rule out a node for this pod, or KIND_COUNT. */
enum kind blind_spot(const struct cluster *cluster, const struct profile *profile, const struct pod *pod);

static inline bool can_choose_victims(const struct cluster *cluster)
{
    return cluster_knows(cluster, KIND_BUDGET);
}
