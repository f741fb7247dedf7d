/* resources_fit.h: a cheap way to tell that NodeResourcesFit would refuse, without making the change first.
 */
#pragma once
#include "engine/attempt_state.h"

/* False only if the pod would lack room on the host once `pods` had left it (`sign` -1) or joined it (1). */
bool resources_may_fit(const struct attempt *attempt, const struct host *host, const void *const *pods,
                       size_t count, int sign);
