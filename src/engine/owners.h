/* owners.h: which workload a pod belongs to. */
#pragma once
#include "engine/cluster.h"

/* The workload that controls a pod or a ReplicaSet, or NULL if the cluster does not hold it. */
const struct workload *controller_of(const struct cluster *cluster, const void *object);

/* The same, but a ReplicaSet's Deployment stands in for it, even where the ReplicaSet is absent. */
const struct workload *workload_of(const struct cluster *cluster, const struct pod *pod);

/* "Deployment shop/web", whether or not the cluster holds the controller. NULL if the pod has none. */
atom workload_title(const struct cluster *cluster, const struct pod *pod);

/* Its two halves, "Deployment" and "shop/web". A pod without a controller stands for itself. */
const char *workload_kind(const struct cluster *cluster, const struct pod *pod);
atom workload_name(const struct cluster *cluster, const struct pod *pod);

int64_t workload_ready_pods(struct cluster *cluster, const struct pod *pod); /* of the pod's workload */
bool pod_belongs_to(const struct cluster *cluster, const struct pod *pod, const struct workload *workload);
bool pod_is_daemon(const struct pod *pod);

/* Whether placement cannot tell two pending pods apart. */
bool pods_are_twins(const struct pod *a, const struct pod *b);

/* Of a workload that should have more. Its replacement might fare no better than the others have. */
bool pod_is_last_ready(struct cluster *cluster, const struct pod *pod);

/* How many pods of the pod's controller the host has, but for terminating ones. Takes a NULL host. */
int32_t host_count_siblings(const struct host *host, const struct pod *pod);
