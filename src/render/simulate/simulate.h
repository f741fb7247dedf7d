/* simulate.h: a simulation on standard output. */
#pragma once
#include "plan/release/release.h"
#include "render/page/page.h"

/* The cluster is as the simulation left it, and `page` was begun before. `model` is the node of
 * --add-node-like, or NULL. It sweeps values. */
void output_simulation(struct setting *setting, enum output_format format, struct html_report *page,
                       const struct simulation *simulation, const struct node *model);

/* JSON and HTML show the simulation too. */
void output_ruling(struct setting *setting, enum output_format format, struct html_report *page,
                   const struct simulation *simulation, const struct ruling *ruling);
