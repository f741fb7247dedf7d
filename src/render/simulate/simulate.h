/* simulate.h: a simulation on standard output. */
#pragma once
#include "plan/release/release.h"
#include "render/output.h"

/* The cluster is as the simulation left it. `model` is the node of --add-node-like, or NULL. It sweeps
 * values. */
void output_simulation(struct setting *setting, enum output_format format,
                       const struct simulation *simulation, const struct node *model);

/* JSON and HTML show the simulation too. */
void output_ruling(struct setting *setting, enum output_format format, const struct simulation *simulation,
                   const struct ruling *ruling);
