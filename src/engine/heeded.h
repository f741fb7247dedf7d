/* heeded.h: the placed pods that bear on whether a pod fits, other than by the room that they take. The rest
 * are bystanders, which even a what-if may leave in the cluster. It errs towards heeding. */
#pragma once
#include "engine/cluster.h"

struct heeded {
    struct pointers queries;
    struct bitset nodes;         /* where a pod may answer one of them, or repel the incoming pod */
    struct bitset fragile;       /* where a rule that passes might fail once some pods have left */
    const struct gang_key *gang; /* whose pods decide its domain */
    bool devices;                /* the pods that hold some give them back */
};

void heeded_free(struct heeded *heeded);
void heeded_add_query(struct heeded *heeded, struct cluster *cluster, const struct query *query);

/* Whether `placed`, which is on the node in `slot`, may bear on `incoming`. */
bool heeded_has(const struct heeded *heeded, const struct cluster *cluster, const struct pod *incoming,
                const struct pod *placed, size_t slot);

/* The same for a pod that is on no node yet. */
bool heeded_bears_on(const struct heeded *heeded, const struct cluster *cluster, const struct pod *incoming,
                     const struct pod *other);

static inline bool pod_has_storage(const struct pod *pod)
{
    return pod->shape->mounts || pod->shape->disks;
}
