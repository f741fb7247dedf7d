/* drain_shared.h: the flags and the connection that drain, cordon and roll have in common. */
#pragma once
#include "cli/connection.h"
#include "cli/node_choice.h"
#include "cli/source.h"
#include "control/cordoner/cordoner.h"
#include "control/evacuation/evacuation.h"

struct eviction_flags {
    bool force, ignore_daemon_sets, delete_empty_dir_data, disable_eviction, allow_pending, surge;
    int64_t grace_s, skip_wait_s, operator_timeout_ms;
    const char *pod_selector;
};

extern const struct flag eviction_flags[];

#define DRY_RUN_FLAG(tag, help)                                                                              \
    {                                                                                                        \
        "dry-run", help, FLAG_CHOICE(tag, dry_run, "none", "client", "server"), .when_bare = "client"        \
    }

/* Fills in all but the configuration and the unknown kinds. `policy` borrows `*pod_selector`. */
bool evacuation_policy_from(const struct eviction_flags *flags, int64_t seed,
                            struct evacuation_policy *policy, struct retained *pod_selector,
                            struct error *err);

/* Connects a command that moves pods, and loads its scheduler configuration into `setting`, which has no
 * cluster. It refuses the flags that only plans take. With a `timeout_ms` of 0 it still gives up on a server
 * that never answers. */
bool open_live(const struct source_options *options, int64_t timeout_ms, struct connection *connection,
               struct setting *setting, struct error *err);

/* The same, short of connecting. */
bool prepare_live(const struct source_options *options, struct connection *connection,
                  struct setting *setting, struct error *err);

/* Of a task that has ended, and whose failure needs no advice. */
enum exit_status task_exit_status(const struct task *task);

/* Connects, and makes the change to the nodes that are named or selected. */
enum exit_status change_cordons(const struct kubeconfig_options *where, const struct arguments *arguments,
                                const char *selector, enum cordon_change change, enum dry_run dry_run);
