/* status.h: how far a pool's roll has come, read from the nodes' records. */
#pragma once
#include "base/error.h"
#include "engine/cluster.h"

struct rolled_node {
    const struct node *node;
    struct roll_record record;
    bool updated;
    const char *unavailable; /* why, or NULL */
};

enum roll_run {
    RUN_NONE,     /* no node has a record of the revision */
    RUN_FINISHED, /* on every node that it took */
    RUN_UNKNOWN,  /* it is unfinished, and its Lease (liveness.h) has not said which of the rest holds */
    RUN_RUNNING,
    RUN_STOPPED, /* it failed or was interrupted, and let go of its Lease */
    RUN_DEAD,    /* it was killed, or is cut off */
};

/* It retains `revision` and `runner`, and borrows the nodes from the cluster. */
struct roll_status {
    atom revision; /* NULL if the pool has never been rolled */
    enum roll_run run;
    atom runner;         /* who holds the Lease of one that runs */
    int64_t last_seen_s; /* of one that has stopped or is dead */
    VEC(struct rolled_node) nodes;
    size_t updated, ready, unavailable, degraded; /* ready: updated, and not unavailable */
};

/* Without `revision`, it takes that of an unfinished roll, or else the latest. Free `status` even after a
 * failure. */
bool roll_status_read(const struct cluster *cluster, atom_list pool, const char *revision,
                      struct roll_status *status, struct error *err);
void roll_status_free(struct roll_status *status);

void roll_status_write_metrics(const struct roll_status *status, struct buffer *out);
