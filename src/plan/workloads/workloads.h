/* workloads.h: the pods that controllers would make, and the nodes that a pool would. New pods are admitted
 * (admission.h), and their claims are put in the cluster. Every change can be made inside a what-if. Nothing
 * here sweeps values. */
#pragma once
#include "base/error.h"
#include "engine/owners.h"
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

/* One more pending pod of a workload, which is not put in the cluster. A DaemonSet's is for any node. NULL if
 * the workload has no template. */
const struct pod *expand_one_more(struct cluster *cluster, const struct workload *workload,
                                  struct warnings *warnings);

/* The pod as its controller's template would make it now, under the same name. See plan/replacement.h. */
const struct pod *expand_again(struct cluster *cluster, const struct workload *controller,
                               const struct pod *pod, struct warnings *warnings);

atom daemon_node(const struct pod *pod); /* the node that it is on or is meant for, or NULL */

/* Adds the pending pods that DaemonSets would make for a node, which need not be in the cluster. Nor are they
 * put there. */
void expand_daemons(struct cluster *cluster, const struct node *node, struct pointers *pods,
                    struct warnings *warnings);

/* Puts in the cluster a new node like `model`, without its cordon, conditions or images, and its CSINode.
 * `name` must be unused; NULL picks one. */
const struct node *expand_node_like(struct cluster *cluster, const struct node *model, atom name);
