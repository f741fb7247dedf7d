/* scheduler.h: `berth schedule` in a world, with its default configuration and so with an election. */
#pragma once
#include "world.h"

struct instance *start_scheduler(struct world *world);
void stop_scheduler(struct instance *instance); /* as SIGTERM does; time passes, and the instance is gone */
