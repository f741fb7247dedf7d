/* text.h: a simulation for people. */
#pragma once
#include "plan/simulate/simulate.h"

void simulation_print(const struct simulation *simulation, struct setting *setting, const struct node *model);
void simulation_print_verdict(const struct simulation *simulation, const struct setting *setting,
                              const struct node *model); /* its first lines */
