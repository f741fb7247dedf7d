/* drain_shared.h: the flags and the connection that drain, cordon and roll have in common. */
#pragma once
#include "cli/node_choice.h"
#include "cli/source.h"
#include "control/drainer.h"

enum dry_run { DRY_RUN_NONE, DRY_RUN_CLIENT, DRY_RUN_SERVER };

struct eviction_flags {
    bool force, ignore_daemon_sets, delete_empty_dir_data, disable_eviction, allow_pending, surge;
    int64_t grace_s, skip_wait_s;
    const char *pod_selector;
};

extern const struct flag eviction_flags[];

#define DRY_RUN_FLAG(tag, help)                                                                              \
    {                                                                                                        \
        "dry-run", help, FLAG_CHOICE(tag, dry_run, "none", "client", "server"), .when_bare = "client"        \
    }

const char *dry_run_suffix(int dry_run); /* " (dry run)" */

/* Fills in all but the configuration, the unknown kinds and the timeout. `options` borrows `*pod_selector`.
 */
bool drainer_options_from(const struct eviction_flags *flags, int64_t seed, struct drainer_options *options,
                          struct retained *pod_selector, struct error *err);

/* Connects a command that writes, and loads its scheduler configuration into `setting`, which has no cluster.
 * It refuses the flags that only plans take. */
bool open_live(const struct source_options *options, struct link *link, struct setting *setting,
               struct error *err);

void take_warnings(struct setting *setting, const struct map *warnings);
