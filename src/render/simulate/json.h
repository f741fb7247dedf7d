/* json.h: a simulation for scripts. */
#pragma once
#include "plan/release/release.h"

/* `ruling` may be NULL. */
void simulation_print_json(const struct simulation *simulation, const struct ruling *ruling,
                           const struct setting *setting);
