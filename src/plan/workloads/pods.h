/* pods.h: one pod, as each controller makes it from its template. */
#pragma once
#include "engine/cluster.h"
#include "plan/warnings.h"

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

/* The ReplicaSet of a Deployment's current template, which is added if there is none. */
const struct workload *current_replica_set(struct cluster *cluster, const struct workload *deployment);

/* The same, except that a paused Deployment goes on with the revision that it has. */
const struct workload *scaled_replica_set(struct cluster *cluster, const struct workload *deployment);
bool has_current_template(const struct workload *set, const struct workload *deployment);

#define LABEL_REVISION_HASH ATOM("controller-revision-hash")

/* That label on a StatefulSet's or DaemonSet's new pods, or NULL. */
atom new_revision(const struct workload *set);

/* Under a name that counts on from `*serial`. */
const struct pod *expand_next(struct cluster *cluster, const struct workload *workload, unsigned *serial,
                              struct warnings *warnings);
const struct pod *pod_from_template(struct cluster *cluster, const struct workload *workload, atom name,
                                    struct warnings *warnings);

/* The DaemonSet's tolerations are the template's and the controller's. */
LIST(toleration) daemon_tolerations(const struct workload *daemon_set);
bool daemon_wants(const struct workload *daemon_set, LIST(toleration) tolerations, const struct node *node);
const struct pod *daemon_for(struct cluster *cluster, const struct workload *daemon_set, atom node_name,
                             struct warnings *warnings);
