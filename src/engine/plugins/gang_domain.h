/* gang_domain.h: berth's own rule, which no profile disables. A gang's pod goes nowhere while its group is
 * missing or unsound, and otherwise only to the domain that the gang's other pods are in. No pod gets the
 * devices that are held for others. */
#pragma once
#include "engine/attempt_state.h"

static inline bool gang_domain_concerns(const struct attempt *attempt)
{
    return pod_gang(attempt->pod) || !hold_index_is_empty(&attempt->cluster->holds);
}

const char *gang_domain_check(struct attempt *attempt);

/* Narrows the nodes to choose from to as many of the gang's preferred levels as leaves some. */
void gang_domain_prefer(const struct attempt *attempt, struct bitset nodes);
