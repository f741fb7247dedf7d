/* heeded.h: the placed pods that bear on whether a pod fits, other than by the room that they take. The rest
 * are bystanders: preemption tries their removal by arithmetic, and leaves the cluster as it is. It errs
 * towards heeding. */
#pragma once
#include "engine/cluster.h"

struct heeded {
    struct pointers queries;
    struct bitset nodes; /* where a pod may answer one of them, or repel the incoming pod */
};

void heeded_free(struct heeded *heeded);
void heeded_add_query(struct heeded *heeded, struct cluster *cluster, const struct query *query);
void heeded_add_nodes(struct heeded *heeded, const struct counts *pods);

/* Whether `placed`, which is on the node in `slot`, may bear on `incoming`. */
bool heeded_has(const struct heeded *heeded, const struct cluster *cluster, const struct pod *incoming,
                const struct pod *placed, size_t slot);
