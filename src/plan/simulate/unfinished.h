/* unfinished.h: what a controller still waits for when nothing more can be placed. */
#pragma once
#include "plan/simulate/simulator.h"

/* Adds the rollout to the simulation's `stuck` if it is, and the pods that it holds back to `pending`. */
void unfinished_report(struct simulator *simulator, struct rollout *rollout);
