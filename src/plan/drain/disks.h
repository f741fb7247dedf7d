/* disks.h: the pods that share a disk which attaches to one node at a time. No scheduler looks at that: a pod
 * that is placed away from the disk's other users never starts. */
#pragma once
#include "engine/cluster.h"

/* Those of the pod's disks that have Ready pods on two nodes. Either their drivers do not mind, or some pods
 * never mount them. Ask before any pod is lifted, and pass them on as `exempt`. */
LIST(mount) disks_serving_two_nodes(const struct cluster *cluster, const struct pod *pod);

bool have_disk_in_common(const struct cluster *cluster, const struct pod *a, const struct pod *b,
                         LIST(mount) exempt);

struct disk_user {
    const struct pod *pod; /* NULL if there is none */
    atom claim;
};

/* Another placed pod that uses one of the pod's disks, and is not on the node `except`, which may be NULL. */
struct disk_user other_disk_user(const struct cluster *cluster, const struct pod *pod, LIST(mount) exempt,
                                 atom except);
