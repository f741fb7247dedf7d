/* remedies.h: finds a change of strategy that lets a stuck rollout finish, by trying each. */
#pragma once
#include "plan/setting.h"
#include "plan/simulate/simulation.h"

/* Simulates one workload, and changes the cluster. */
typedef bool trial_run(struct setting *setting, const struct workload *workload,
                       struct simulation *simulation);

/* For the cluster as `simulation` has left it, which stays so. It sweeps values. */
void remedies_find(struct setting *setting, struct simulation *simulation, trial_run *run);
