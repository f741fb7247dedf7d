/* volume_binding.h: the volumes that a pod's unbound claims would get on a node. */
#pragma once
#include "engine/attempt.h"

/* Adds to `objects` a copy of each volume, promised to its claim, and of each claim that must be provisioned,
 * marked with the node. The attempt must be on that one node, and fit. */
void volume_binding_choose(struct attempt *attempt, const struct host *host, struct pointers *objects);

/* Adds the volume promised to the claim, if there is one, or else all that suit it, smallest first. */
void volume_binding_find(const struct storage_index *index, const struct claim *claim,
                         struct pointers *volumes);
