/* options.h: how the autoscaler is to run. */
#pragma once
#include "control/machines/machines.h"
#include "model/profile.h"
#include "model/quiet_hours.h"
#include "plan/scale/scale.h"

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
    bool controls_buffers; /* writes their status */

    int64_t scan_interval_ms, batch_window_ms;
    int64_t first_backoff_ms, max_backoff_ms, backoff_reset_ms;

    int64_t after_add_ms, after_delete_ms, after_failure_ms;
    bool delays_are_local;
    struct quiet_hours quiet_hours;
    int64_t max_removals, max_drains, max_soft_taints;
    int64_t after_taint_ms, eviction_ms, replacement_ms, max_grace_s, deletion_delay_ms;
    bool cordon, evict_daemons_if_empty, evict_daemons_if_occupied;
};
