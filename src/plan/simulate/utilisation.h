/* utilisation.h: how much of the nodes the pods ask for. */
#pragma once
#include "engine/cluster.h"

/* What the pods ask of one resource, on one node or on all. */
struct utilisation {
    atom resource;
    int64_t requested, allocatable;
};

struct utilisations {
    struct utilisation *items;
    size_t count, capacity;
};

/* cpu, memory and pods, then whatever else is requested, by name. Its names last until the next sweep. */
struct utilisations cluster_utilisation(const struct cluster *cluster);
void utilisations_free(struct utilisations *utilisations);
