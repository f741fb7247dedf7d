/* options.h: what `berth schedule` has been asked to do. Strings and lists last as long as the arguments do.
 */
#pragma once
#include "cli/common_flags.h"
#include "kube/auth/auth.h"
#include "model/profile.h"

/* Flags that schedule_options_finish folds into the fields that matter. */
struct schedule_settings {
    const char *config_path, *kubeconfig, *scheduler_name, *content_type;
    double qps;
    int64_t burst;
    struct feature_flags features;
    atom_list emulated_versions;
    struct lease_flags lease;
    bool strict_budgets, preempts_for_devices, profiling, contention_profiling;
};

struct schedule_options {
    struct config config; /* the file's or the defaults, with the flags applied */
    struct features features;
    struct kubeconfig_options cluster; /* but for its path, which is in `config` */
    const char *write_config_to;       /* NULL unless the command should only call schedule_write_config */
    int64_t hold_room_after_ms;
    bool check;
    int output; /* enum output_format, of the check */
    struct serving_options serving;
    struct auth_options auth;
    struct log_flags log;
    int64_t pod_max_in_unschedulable_ms;
    int64_t cache_check_interval_ms; /* 0 turns the check off */
    atom_list disabled_metrics;
    atom_list warnings; /* all of them: the arguments' and the configuration's too */
    struct schedule_settings settings;
};

/* Loads --config and applies the flags. Free `options` even after a failure. */
bool schedule_options_finish(struct schedule_options *options, const struct arguments *arguments,
                             struct error *err);
void schedule_options_free(struct schedule_options *options);

bool schedule_write_config(const struct schedule_options *options, struct error *err);
