/* admission.h: what the API server and its controllers would have done to manifests. Objects that came from a
 * server are left as they are. The decoder has done what needs no other object. */
#pragma once
#include "engine/cluster.h"
#include "plan/admission/objects.h"
#include "plan/admission/pods.h"
#include "plan/warnings.h"

/* Call it once, after all input is read. It sweeps values. */
void admit_cluster(struct cluster *cluster, struct warnings *warnings);

/* What applying `manifest` makes of `earlier`, the object of the same name, which may be NULL. */
const void *admit_over(const void *earlier, const void *manifest);

/* The pod with its priority and its label keys resolved. */
const struct pod *admit_pod(const struct cluster *cluster, const struct pod *pod, struct warnings *warnings);

/* Adds a new claim, with the default class if it names none. Unless the class waits for a consumer, the claim
 * is bound to a free volume or to one that its provisioner would make. */
void admit_new_claim(struct cluster *cluster, const struct claim *claim);

/* Adds the claims of the pod's ephemeral volumes, in place of any earlier ones. */
void admit_ephemeral_claims(struct cluster *cluster, const struct pod *pod);

/* Binds the claims that are not applied yet, in the same way. */
void admit_bind_claims(struct cluster *cluster);
