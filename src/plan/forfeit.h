/* forfeit.h: why a pod that has a controller would still be lost for good if it went: its Job would fail, or
 * its controller would make no other. Whether the API server would take one is for admission to say. */
#pragma once
#include "plan/replacement.h"

/* The pods that go together. A zeroed one has none. */
struct exodus {
    bool deletes; /* rather than evicts, so its pods get no DisruptionTarget condition */

    /* Private. */
    struct map failures; /* by Job */
    struct map surplus;  /* the pods that were found to be one too many */
};

void exodus_add(struct exodus *exodus, const struct cluster *cluster, const struct pod *pod);
void exodus_free(struct exodus *exodus);

/* replacement_judge, with ABSENCE_FORFEITED too. Add all the pods before asking about any. The pod may have
 * left the cluster, in which nothing is changed. */
struct replacement replacement_foresee(struct cluster *cluster, struct exodus *exodus, const struct pod *pod,
                                       uint64_t unknown_kinds);

/* Inside a what-if, counts a pod that has gone against its Job. */
void forfeit_charge(struct cluster *cluster, const struct exodus *exodus, const struct pod *pod);

/* Likewise for a pod that was forfeited: its Job makes no other in its place. */
void forfeit_fail_job(struct cluster *cluster, const struct pod *pod);

/* The pod's StatefulSet if that makes its pods in order, with the pod's `*ordinal`; or NULL. */
const struct workload *ordered_set_of(const struct cluster *cluster, const struct pod *pod, int64_t *ordinal);

/* Whether it is one of the pods that a StatefulSet keeps, and so would be made again. */
bool stateful_set_wants(const struct cluster *cluster, const struct pod *pod);
