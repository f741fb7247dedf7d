/* autoscaler.h: `berth autoscale` in a world. */
#pragma once
#include "world.h"

/* `flags` are as typed, with spaces between them. */
struct instance *start_autoscaler(struct world *world, const char *flags);
void stop_autoscaler(struct instance *instance); /* as SIGTERM does; time passes, and the instance is gone */
