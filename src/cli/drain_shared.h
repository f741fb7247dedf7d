/* drain_shared.h: what drain, cordon and roll have in common: flags, the choice of nodes, and parts of plans.
 */
#pragma once
#include "cli/source.h"
#include "control/drainer.h"
#include "render/page/page.h"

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
                          struct held *pod_selector, struct error *err);

/* Nodes are given by name, or else by a selector. */
bool check_node_choice(const struct arguments *arguments, const char *selector, struct error *err);

/* `names` holds the sorted list. It is an error if a name is unknown, or the selector matches nothing. */
bool choose_nodes(const struct cluster *cluster, const struct arguments *arguments, const char *selector,
                  struct held *names, struct error *err);

/* Connects a command that writes, and loads its scheduler configuration into `setting`, which has no cluster.
 * It refuses the flags that only plans take. */
bool open_live(const struct source_options *options, struct link *link, struct setting *setting,
               struct error *err);

const char *nodes_text(atom_list names); /* "n1", "n1, n2" or "12 nodes" */
void take_warnings(struct setting *setting, const struct map *warnings);

void write_names(struct json *json, const char *key, const struct map *names); /* of its keys */
const char *names_text(const struct map *names);

/* `count` blockers in each of the three forms. */
void print_blockers(const struct blocker *blockers, size_t count);
void write_blockers(struct json *json, const struct blocker *blockers, size_t count);
void show_blockers(struct html_report *report, const struct blocker *blockers, size_t count);

/* Says on standard error why nothing was changed. */
enum exit_status refuse(const char *what, const struct blocker *blockers, size_t count);

struct html_report begin_page(const char *title, const char *summary, const struct setting *setting);
