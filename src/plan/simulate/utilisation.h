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

/* cpu, memory and pods, then whatever else is requested, by name, then devices. Its names last until the next
 * sweep. */
struct utilisations cluster_utilisation(const struct cluster *cluster);

/* Adds the devices that the node reaches, as "devices/DRIVER". One that is shared counts as in use. */
void host_add_device_utilisation(const struct cluster *cluster, const struct host *host,
                                 struct utilisations *all);
void utilisations_free(struct utilisations *utilisations);
