/* prebind.h: what comes before a bind: writing the pod's volumes and claims, and waiting for them and for the
 * rest of its gang. */
#pragma once
#include "control/scheduler/binding.h"

void prebind_reserve_devices(struct binding *binding, const struct takings *takings);

/* Either may end the binding. The first is for a pod that has just been assumed. The second sends the bind if
 * nothing stalls it any more. */
void prebind_begin(struct binding *binding);
void prebind_proceed(struct binding *binding);
