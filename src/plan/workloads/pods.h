/* pods.h: what the files behind workloads.h share. */
#pragma once
#include "plan/workloads/workloads.h"

const struct owner *owner_for(const struct workload *workload);

/* PREFIX-NNNNN, counting on from `*serial` until no object of the kind has the name. */
atom unused_name(const struct cluster *cluster, enum kind kind, atom namespace, atom prefix,
                 unsigned *serial);

/* The ReplicaSet of a Deployment's current template, which is added if there is none. */
const struct workload *current_replica_set(struct cluster *cluster, const struct workload *deployment);

const struct pod *pod_from_template(struct cluster *cluster, const struct workload *workload, atom name,
                                    struct warnings *warnings);

/* The DaemonSet's tolerations are the template's and the controller's. */
LIST(toleration) daemon_tolerations(const struct workload *daemon_set);
bool daemon_wants(const struct workload *daemon_set, LIST(toleration) tolerations, const struct node *node);
const struct pod *daemon_for(struct cluster *cluster, const struct workload *daemon_set, atom node_name,
                             struct warnings *warnings);
