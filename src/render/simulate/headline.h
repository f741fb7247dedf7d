/* headline.h: a simulation in one sentence: "12 pods placed, 1 pending". */
#pragma once
#include "plan/simulate/simulate.h"

atom simulation_headline(const struct simulation *simulation, const struct node *model);
