/* lease_holder.h: telling from a scheduler's Lease whether berth holds it, and so whether holds are kept. */
#pragma once
#include "base/value.h"

#include <string.h>

/* Ends the identity under which berth takes any Lease. kube-scheduler's ends with a UUID. */
#define BERTH_IDENTITY_SUFFIX "_berth"

static inline bool holder_is_berth(atom holder) /* takes NULL */
{
    const char *last = holder ? strrchr(holder, '_') : NULL;

    return last && strcmp(last, BERTH_IDENTITY_SUFFIX) == 0;
}
