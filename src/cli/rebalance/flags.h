/* flags.h: the flags of berth rebalance, and the policy that they come to. */
#pragma once
#include "cli/source.h"
#include "model/rebalance_policy.h"

struct rebalance_flags {
    struct source_options source;
    bool plan;
    const char *policy_file;
    atom_list reasons;
    bool preferences, make_room, delete_empty_dir_data, surge;
    int64_t most_moves, wave_size, wave_timeout_ms, interval_ms;
    int scheduler; /* an enum hold_keeping */
    struct lease_flags lease;
    const char *address;
    struct log_flags log;
};

extern const struct flag_group rebalance_flag_groups[];

/* NULL on failure. */
const struct rebalance_policy *rebalance_policy_from(const struct rebalance_flags *flags,
                                                     const struct arguments *arguments, struct error *err);
