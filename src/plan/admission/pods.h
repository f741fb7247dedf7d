/* pods.h: what the API server makes of a new pod. */
#pragma once
#include "engine/cluster.h"
#include "plan/warnings.h"

/* The pod as it would be stored: with its classes, its namespace's defaults, and what webhooks gave the
 * newest pod of its workload. It is marked as by admission_judge_pod, except that quotas are not asked. */
const struct pod *admit_pod(const struct cluster *cluster, const struct pod *pod, struct warnings *warnings);

/* An admitted pod, which also has what webhooks gave `predecessor`. */
const struct pod *admit_successor(const struct cluster *cluster, const struct pod *pod,
                                  const struct pod *predecessor);

/* For a copy of a pod that has been through the webhooks already. */
const struct pod *admit_copy(const struct cluster *cluster, const struct pod *pod, struct warnings *warnings);

/* For a pod that exists, in input that was written by hand: it only gets its priority and its label keys. */
const struct pod *admit_existing(const struct cluster *cluster, const struct pod *pod,
                                 struct warnings *warnings);

/* Why it would refuse to create this admitted pod now, in its own words, or NULL. Quotas count the pods that
 * the cluster holds, terminating ones too, except one of the same name. */
atom admission_refuses_pod(const struct cluster *cluster, const struct pod *pod);

/* The pod with that verdict as its pod_refused(). A refused pod fits no node, has the reason as its message,
 * and uses no quota. Ask again to lift the mark. Its templates' ResourceClaims are put in the cluster, and it
 * is marked if they cannot be. */
const struct pod *admission_judge_pod(struct cluster *cluster, const struct pod *pod);

/* The pod with any reason as that mark. */
const struct pod *admission_mark_pod(const struct pod *pod, atom why);

/* A container of the predecessor that the successor lacks, if no pod shows whether a webhook would add it. */
atom admission_doubtful_container(const struct cluster *cluster, const struct pod *successor,
                                  const struct pod *predecessor);

/* admit_pod and then admission_judge_pod, with no check made twice. */
const struct pod *admit_and_judge_pod(struct cluster *cluster, const struct pod *pod,
                                      struct warnings *warnings);
