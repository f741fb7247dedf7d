/* rights.h: the writes without which an evacuation would stop half way. */
#pragma once
#include "control/evacuation/policy.h"
#include "kube/rights.h"

/* Each adds to `rights`. The first is for the nodes and the pods that are on them now. */
void evacuation_add_rights(struct pointers *rights, const struct cluster *cluster,
                           const struct drain_options *options, atom_list nodes);
void evacuation_add_surge_rights(struct pointers *rights, const struct workload *deployment);

const struct right *right_to_mark(atom node);
const struct right *right_to_evict(const struct pod *pod);
