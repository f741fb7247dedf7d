/* status.h: how far a pool's roll has come, read from the nodes' records alone. Nothing is retained. */
#pragma once
#include "base/error.h"
#include "engine/cluster.h"

struct rolled_node {
    const struct node *node;
    struct roll_record record;
    bool updated;
    const char *unavailable; /* why, or NULL */
};

struct roll_status {
    atom revision; /* NULL if the pool has never been rolled */
    VEC(struct rolled_node) nodes;
    size_t updated, ready, unavailable, degraded; /* ready: updated, and not unavailable */
};

/* Without `revision`, it takes that of an unfinished roll, or else the latest. Free `status` even after a
 * failure. */
bool roll_status_read(const struct cluster *cluster, atom_list pool, const char *revision,
                      struct roll_status *status, struct error *err);
void roll_status_free(struct roll_status *status);

void roll_status_write_metrics(const struct roll_status *status, struct buffer *out);
