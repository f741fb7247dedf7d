/* extended_claims.h: extended resources that a device class serves. On a node that has none of such a
 * resource itself, the scheduler makes the pod one more claim. */
#pragma once
#include "engine/cluster.h"

/* Whether a class serves any of the pod's requests. */
bool extended_is_asked(const struct cluster *cluster, const struct pod *pod);

/* The nodes on which a class serves the resource. Its words are NULL if no class does. It must not be
 * changed. */
struct bitset extended_nodes(struct cluster *cluster, atom resource);
bool extended_is_served(const struct cluster *cluster, atom resource, const struct node *node);

/* Its values last until the next sweep. */
struct extended_claim {
    const struct device_claim *claim; /* new and not allocated; NULL if the pod needs none on this node */
    LIST(extended_mapping) mappings;  /* for the pod's status.extendedResourceClaimStatus */
};

VALUES_BEGIN
struct extended_mapping {
    atom container, resource, request;
};
VALUES_END
VALUE_TYPE(extended_mapping, request);

struct extended_claim extended_claim_on(const struct cluster *cluster, const struct pod *pod,
                                        const struct node *node);

/* The one that the cluster has for the pod already, or NULL. */
const struct device_claim *extended_claim_of(const struct cluster *cluster, const struct pod *pod);
