/* mishaps.h: what befalls the simulated cluster, besides the faults of single requests. */
#pragma once
#include "simulation/cast.h"

void cause_mishap(struct cast *cast); /* one, at random */

/* Strikes whichever process has made the change, before it has the reply. Few chosen moments are as bad. */
void ambush_writer(struct cast *cast, const struct change *change);

void add_foreign_mark(struct world *world);

/* As `kubectl uncordon` of each node that no drain, roll or scale-down is at work on. */
void hand_nodes_back(struct cast *cast);
