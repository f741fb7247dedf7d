/* taints.h: cluster-autoscaler's taints, and adding one in a what-if. */
#pragma once
#include "engine/cluster.h"

#define TAINT_TO_BE_DELETED ATOM("ToBeDeletedByClusterAutoscaler")
#define TAINT_DELETION_CANDIDATE ATOM("DeletionCandidateOfClusterAutoscaler")

void scale_taint(struct cluster *cluster, const struct node *node, atom key); /* with NoSchedule */
