/* autoscaler.h: the loop that carries scale plans out. It keeps nothing that it cannot do without: what a
 * successor needs in order to finish or undo a removal is on the Node and the Machine (docs/autoscale.md). */
#pragma once
#include "control/machines/machines.h"
#include "plan/scale/scale.h"

struct autoscaler;

/* The rest of cluster-autoscaler's flags. */
struct autoscaler_options {
    struct scale_options scale;
    struct group_search search;
    struct provider_scope scope;
    struct election_config election;
    uint64_t seed;
    bool watch_only; /* write nothing at all, and log what would be done */
    bool json;       /* use no protobuf */

    const char *namespace, *status_name;
    bool write_status, group_metrics;

    int64_t scan_interval_ms, batch_window_ms;
    int64_t first_backoff_ms, max_backoff_ms, backoff_reset_ms;

    int64_t after_add_ms, after_delete_ms, after_failure_ms;
    bool delays_are_local;
    int64_t max_removals, max_drains, max_soft_taints;
    int64_t after_taint_ms, eviction_ms, max_grace_s, deletion_delay_ms;
    bool cordon, evict_daemons_if_empty, evict_daemons_if_occupied;
};

/* `management` may be `client`. All three are borrowed. */
struct autoscaler *autoscaler_new(struct client *client, struct client *management,
                                  const struct autoscaler_options *options, struct error *err);

/* Sends the last events and hands the lease back, running the loop briefly. */
void autoscaler_stop(struct autoscaler *autoscaler);
void autoscaler_free(struct autoscaler *autoscaler); /* takes NULL */

/* Why it is not alive, or not ready, or NULL. Waiting for the API server is never a reason to restart it. */
const char *autoscaler_liveness_problem(const struct autoscaler *autoscaler);
const char *autoscaler_readiness_problem(const struct autoscaler *autoscaler);
