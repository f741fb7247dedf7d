/* page.h: a simulation as a page. */
#pragma once
#include "plan/simulate/simulate.h"

void simulation_print_html(const struct simulation *simulation, const struct setting *setting,
                           const struct node *model);
