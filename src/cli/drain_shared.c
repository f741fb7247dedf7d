#include "cli/drain_shared.h"

#include "cli/node_choice.h"
#include "cli/scheduler_config.h"
#include "model/selector_text.h"
#include "render/messages.h"
#include "render/progress.h"

const struct flag eviction_flags[] = {
    {"force", "Delete pods that nothing will replace, such as those without a controller.",
     FLAG_BOOL(eviction_flags, force)},
    {"ignore-daemonsets", "Leave DaemonSet pods running.", FLAG_BOOL(eviction_flags, ignore_daemon_sets)},
    {"delete-emptydir-data", "Evict pods with emptyDir volumes, whose data is lost.",
     FLAG_BOOL(eviction_flags, delete_empty_dir_data)},
    {"disable-eviction", "Delete pods instead of evicting them, whatever their budgets say.",
     FLAG_BOOL(eviction_flags, disable_eviction)},
    {"grace-period", "Seconds that each pod gets to stop; negative for its own.",
     FLAG_INTEGER(eviction_flags, grace_s, INT32_MIN, INT32_MAX), .fallback = "-1"},
    {"skip-wait-for-delete-timeout",
     "Do not wait for a pod that is this many seconds past its grace period; 0 always waits.",
     FLAG_INTEGER(eviction_flags, skip_wait_s, INT32_MIN, INT32_MAX)},
    {"pod-selector", "Evict only the pods with these labels.", FLAG_STRING(eviction_flags, pod_selector),
     .value_name = "SELECTOR"},
    {"chunk-size", "Taken for kubectl's sake.", FLAG_IGNORED(INTEGER, "berth chooses the size of its pages")},
    {"allow-pending", "Evict pods that have no room elsewhere, as far as their budgets allow.",
     FLAG_BOOL(eviction_flags, allow_pending)},
    {"surge", "Start an extra replica first, for a Deployment that cannot spare one.",
     FLAG_BOOL(eviction_flags, surge)},
    {"operator-timeout",
     "How long an operator gets to lift its budget after the cordon; with 0, that budget blocks.",
     FLAG_DURATION(eviction_flags, operator_timeout_ms), .fallback = "2m"},
    {0},
};

bool evacuation_policy_from(const struct eviction_flags *flags, int64_t seed,
                            struct evacuation_policy *policy, struct retained *pod_selector,
                            struct error *err)
{
    if (flags->pod_selector && !(*pod_selector = retain(selector_parse(flags->pod_selector, err))).value)
        return error_wrap(err, "--pod-selector");
    *policy =
        (struct evacuation_policy){.plan = {.seed = (uint64_t)seed,
                                            .now_s = unix_s(),
                                            .force = flags->force,
                                            .ignore_daemon_sets = flags->ignore_daemon_sets,
                                            .delete_empty_dir_data = flags->delete_empty_dir_data,
                                            .disable_eviction = flags->disable_eviction,
                                            .pod_selector = pod_selector->value,
                                            .allow_pending = flags->allow_pending,
                                            .surge = flags->surge,
                                            .lifting = flags->operator_timeout_ms > 0 ? LIFT_ANY : LIFT_NONE},
                                   .operator_timeout_ms = flags->operator_timeout_ms,
                                   .grace_s = flags->grace_s,
                                   .skip_wait_s = flags->skip_wait_s};
    return true;
}

bool prepare_live(const struct source_options *options, struct connection *connection,
                  struct setting *setting, struct error *err)
{
    if (options->files || options->live)
        return error_set(err, "-f and --live are for --plan; without it the live cluster is changed");
    if (options->output != OUTPUT_TEXT)
        return error_set(err, "-o json and -o html are for --plan");
    if (!setting_load_config(setting, options->config, CONFIG_FOR_DRAINING, err) ||
        !feature_flags_choose(&options->features, &connection->features, &setting->warnings, err))
        return false;
    return true;
}

bool open_live(const struct source_options *options, int64_t timeout_ms, struct connection *connection,
               struct setting *setting, struct error *err)
{
    return prepare_live(options, connection, setting, err) &&
           connection_open(connection, &options->cluster, EVACUATION_KINDS,
                           timeout_ms > 0 ? timeout_ms : 5 * MINUTE_MS, err);
}

enum exit_status task_exit_status(const struct task *task)
{
    if (task->succeeded)
        return EXIT_YES;
    if (task->error.code == ERROR_BAD_RECORD)
        return report_error("%s", task->error.text);
    if (task->error.code != ERROR_BLOCKED && task->error.code != ERROR_TOLD)
        print_failure("%s", task->error.text);
    return EXIT_NO;
}

enum exit_status change_cordons(const struct kubeconfig_options *where, const struct arguments *arguments,
                                const char *selector, enum cordon_change change, enum dry_run dry_run)
{
    AUTO(connection) connection = {0};
    AUTO(retained) nodes = {0};
    struct progress_printer printer = {.dry_run = dry_run};
    struct error err;

    if (!connection_open(&connection, where, KIND_BIT(KIND_NODE), 0, &err) ||
        !choose_nodes(connection.runtime->cluster, arguments, selector, &nodes, &err))
        return report_error("%s", err.text);

    struct cordoner *cordoner =
        cordoner_new(connection.runtime, change, dry_run, nodes.value, progress_observer(&printer));
    connection_run(&connection, cordoner_task(cordoner));
    enum exit_status status = task_exit_status(cordoner_task(cordoner));
    cordoner_free(cordoner);
    return status;
}
