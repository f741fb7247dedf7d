/* rollouts.h: rollouts that do not finish, in words. */
#pragma once
#include "plan/simulate/simulate.h"

/* What to put in the strategy, such as "maxUnavailable: 1". NULL if there is no remedy. */
const char *rollout_remedy_text(enum rollout_remedy remedy);

/* What it waits for, and why, without the workload's name. */
atom stuck_rollout_text(const struct stuck_rollout *stuck);
