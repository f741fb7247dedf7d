/* uncertainty.h: when a pod that was not placed might run all the same. */
#pragma once
#include "engine/cluster.h"

/* Whether its claims or its group are among what could not be read. */
bool pod_needs_unknown_objects(const struct cluster *cluster, const struct pod *pod);

/* Whether a scheduling message tells of a search that stopped at its limit. Takes NULL. */
bool message_is_undecided(atom message);
