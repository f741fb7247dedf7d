/* json.h: a simulation for scripts. */
#pragma once
#include "plan/simulate/simulate.h"

void simulation_print_json(const struct simulation *simulation, const struct setting *setting);
