/* pod_devices.h: a pod's ResourceClaims, and what the claim controller does with them as the pod comes and
 * goes. Putting or removing a pod changes no claim, so a what-if calls these as well. */
#pragma once
#include "engine/cluster.h"

/* Whether it has claims, or asks for an extended resource that a class serves. */
bool pod_uses_devices(const struct cluster *cluster, const struct pod *pod);

/* Adds the claims that its spec names, in order and once each. Returns why it cannot be tried yet, as
 * kube-scheduler's PreEnqueue words it, or NULL. */
atom pod_find_claims(const struct cluster *cluster, const struct pod *pod, struct pointers *claims);

/* Puts a new claim for each of its templates that has none yet, and returns the pod with their names, which
 * the caller puts or places. An entry whose template is missing stays as it is, and keeps the pod waiting. */
const struct pod *pod_make_claims(struct cluster *cluster, const struct pod *pod);

/* For a pod that is taken off its node, to be placed again: ends its reservations, deallocates what nobody
 * else has reserved, and removes its claim for extended resources. */
void pod_unreserve_claims(struct cluster *cluster, const struct pod *pod);

/* For a pod that is gone: the same, and the claims that it owns go with it. */
void pod_release_claims(struct cluster *cluster, const struct pod *pod);

/* Gives its claims and reservations, as they are, to a pod of another name. For one that goes on running
 * after its replacement has taken its name. */
void pod_pass_claims(struct cluster *cluster, const struct pod *pod, const struct pod *heir);

LIST(device_claim) pod_held_claims(const struct cluster *cluster,
                                   const struct pod *pod); /* reserved for it */

/* Equal for two pods of one shape only if their claims fare alike: the spec of each that is not allocated,
 * the allocation of each that is, or why they cannot be tried. NULL for a pod without claims. */
const void *pod_claims_key(const struct cluster *cluster, const struct pod *pod);

bool pods_fare_alike(const struct cluster *cluster, const struct pod *a,
                     const struct pod *b); /* as twins do */

/* Does what the claim controller soon will for the pods that are gone, to the claims whose devices the node
 * reaches. Returns whether there were any. */
bool host_release_abandoned_claims(struct cluster *cluster, const struct host *host);
