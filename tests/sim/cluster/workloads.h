/* workloads.h: the controllers of Deployments, ReplicaSets, StatefulSets and DaemonSets, without rollouts. */
#pragma once
#include "cluster/reconciler.h"

struct reconciler *workload_controllers_new(struct store *store);
void workloads_reconcile(struct store *store); /* at once */

/* The Deployment or other workload at the top of a pod's owners, or NULL. */
const struct tree *top_owner_of(const struct store *store, const struct tree *pod);
