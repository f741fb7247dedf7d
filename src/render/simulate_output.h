/* simulate_output.h: a simulation on standard output. The cluster is as the simulation left it. */
#pragma once
#include "plan/simulate/simulate.h"
#include "render/output.h"

/* "12 pods placed, 1 pending." `model` is the node of --add-node-like, or NULL. */
atom simulation_headline(const struct simulation *simulation, const struct node *model);

void simulation_print(const struct simulation *simulation, struct setting *setting, const struct node *model);
void simulation_print_json(const struct simulation *simulation, const struct setting *setting);
void simulation_print_html(const struct simulation *simulation, const struct setting *setting,
                           const struct node *model);
