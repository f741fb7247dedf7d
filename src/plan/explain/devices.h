/* devices.h: what an explanation says of a pod's claims, and the changes to them that might help. */
#pragma once
#include "plan/explain/remedy.h"

/* For a node on which they cannot be allocated. */
struct device_gap claims_gap_on(const struct cluster *cluster, const struct pod *pod,
                                const struct host *host);
atom claims_describe_briefly(const struct cluster *cluster, const struct pod *pod, const struct host *host);

/* Adds changes to its claims, none of them tried yet. Of those that lower a count, the mildest is first. */
void claims_list_changes(const struct cluster *cluster, const struct pod *pod, struct pointers *remedies);
