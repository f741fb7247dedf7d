/* claims.h: what the API server and the volume controller make of a new claim. */
#pragma once
#include "engine/cluster.h"

bool claim_is_admitted(const struct claim *claim); /* by an API server */
const struct claim *with_default_class(const struct cluster *cluster, const struct claim *claim);

/* Adds a new claim, with the default class if it names none. Unless it is refused or the class waits for a
 * consumer, the claim is bound to a free volume or to one that its provisioner would make. */
void admit_new_claim(struct cluster *cluster, const struct claim *claim);

/* Adds the claims of the pod's ephemeral volumes, in place of any earlier ones. */
void admit_ephemeral_claims(struct cluster *cluster, const struct pod *pod);
void admit_missing_ephemeral_claims(struct cluster *cluster, const struct pod *pod);

/* Binds the claims that are not applied yet, in the same way. */
void admit_bind_claims(struct cluster *cluster);

atom claim_refusal(const struct cluster *cluster, const struct claim *claim); /* by LimitRanges and quotas */
