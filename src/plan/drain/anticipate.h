/* anticipate.h: a live cluster, as it is about to be. */
#pragma once
#include "engine/cluster.h"

/* Inside the caller's what-if, takes away the terminating pods that are not stuck, or on `spared_nodes`. */
void drain_anticipate(struct cluster *cluster, atom_list spared_nodes, int64_t now_s);
