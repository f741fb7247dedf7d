/* surge.h: one extra replica of a Deployment, for as long as it takes to evict another.
 *
 * Each object that changes gets two labels in the same write, saying for which node and from what. They are
 * labels because a Deployment's annotations spread to its ReplicaSets, and come back with a rollback. */
#pragma once
#include "control/drain_link.h"

struct surge {
    atom node_uid; /* NULL if there is no surge */
    int32_t from, to;
};

struct surge surge_of(const struct workload *deployment);

/* Also raises the minimum of its HorizontalPodAutoscaler, which would take the replica away again. It
 * completes a surge that was half begun. */
bool surge_begin(struct link *link, const struct workload *deployment, atom node_uid, struct error *err);

/* Puts back each number that still is what the surge made it. */
bool surge_end(struct link *link, const struct workload *deployment, struct error *err);
bool surge_end_all(struct link *link, atom node_uid, struct error *err);
