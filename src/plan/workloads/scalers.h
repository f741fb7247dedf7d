/* scalers.h: what HorizontalPodAutoscalers and KEDA make of their workloads' replicas. */
#pragma once
#include "engine/cluster.h"

/* Call it once, after all input is read. */
void scalers_set_replicas(struct cluster *cluster);

/* Gives each workload, which has no replicas, those that its autoscaler starts when load comes, if it has
 * one. */
void scalers_wake(struct cluster *cluster, const struct pointers *idle);
