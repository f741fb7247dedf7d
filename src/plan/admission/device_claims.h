/* device_claims.h: what the API server and the claim controller make of new ResourceClaims. */
#pragma once
#include "engine/cluster.h"

/* Why it would refuse to create a claim or a template, or NULL. */
atom device_claim_refusal(const struct cluster *cluster, const void *object);

/* Why it would refuse one of the claims that have just been made from a pod's templates, or NULL. */
atom made_claims_refusal(const struct cluster *cluster, const struct pod *pod);

/* Puts the claims that a pending pod's templates give it, and returns the pod with their names. If one would
 * be refused, `*why` says so. Then, as for a pod that is refused itself, none of the new ones stays. */
const struct pod *admit_device_claims(struct cluster *cluster, const struct pod *pod, atom *why);

/* Why the claim that its scheduler would make for extended resources on this node is refused, or NULL. */
atom extended_claim_refusal(const struct cluster *cluster, const struct pod *pod, const struct node *node);

/* Of a claim or a template. A snapshot has no drivers' parameters, and a server rewrites capacities and
 * tolerations, so those are not compared. */
bool device_specs_differ(const void *earlier, const void *manifest);
