/* expansion.h: the pods that each workload lacks. */
#pragma once
#include "base/error.h"
#include "engine/cluster.h"
#include "plan/warnings.h"

/* In all. Kubernetes supports 150,000 pods in a cluster. */
#define NEW_POD_LIMIT 500000

/* A Deployment whose template a manifest has changed. Its new pods are in the cluster beside the old ones. */
struct rollout {
    const struct workload *current; /* the ReplicaSet of the new pods */
    struct pointers old_pods;       /* in the order in which they go */
    size_t new_count;               /* of its pods that have no node yet */
    size_t spare;                   /* how many of them may go before any new pod is ready */
};

/* A zeroed one is empty. It retains its pods. */
struct expansion {
    const struct workload *only; /* set it to expand just one workload */
    bool pods_unknown;           /* set it to expand only what is not applied yet */
    struct pointers pods;        /* the new ones */
    struct pointers replaced;    /* of changed StatefulSets and DaemonSets: gone from the cluster already */
    VEC(struct rollout) rollouts;
};

/* Puts in the cluster, as pending pods, all that its workloads lack. Past the limit it adds none. */
bool expand_workloads(struct cluster *cluster, struct expansion *expansion, struct warnings *warnings,
                      struct error *err);
void expansion_free(struct expansion *expansion);
