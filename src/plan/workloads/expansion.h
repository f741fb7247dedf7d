/* expansion.h: the controllers at work. They make the pods that each workload lacks, and go on as they are
 * told that pods run. */
#pragma once
#include "base/error.h"
#include "plan/workloads/rollout.h"

/* In all. Kubernetes supports 150,000 pods in a cluster. */
#define NEW_POD_LIMIT 500000

/* A zeroed one is empty. It must not move once it is in use. */
struct expansion {
    const struct workload *only; /* set it to expand just one workload */
    bool pods_unknown;           /* set it to expand only what is not applied yet */
    bool without_hooks;          /* set it to leave out the Jobs that are Helm hooks */
    bool only_manifests_roll;    /* set it to leave the rollouts that are under way as they are */
    struct journal journal;      /* what they have done since it was last cleared */
    VEC(struct rollout *) rollouts;
};

/* Takes each controller's first steps. New pods are put in the cluster, pending. Past the limit it does
 * nothing. */
bool expand_workloads(struct cluster *cluster, struct expansion *expansion, struct warnings *warnings,
                      struct error *err);

/* A pod has been placed, or has lost its node. Its controller takes the steps that this allows. */
void expansion_note(struct expansion *expansion, const struct pod *pod);

/* Takes every step as if each pod that is not refused found a node, although none is given one. */
void expansion_run_to_end(struct expansion *expansion);

/* Adds the pods that a workload lacks, and that its controller has not got to. */
void rollout_held_back(struct rollout *rollout, struct pointers *pods);
void expansion_free(struct expansion *expansion);
