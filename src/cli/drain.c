#include "render/drain/drain.h"
#include "cli/drain_shared.h"
#include "cli/hint.h"
#include "control/drainer/drainer.h"
#include "render/progress.h"

struct drain_flags {
    struct source_options source;
    struct eviction_flags eviction;
    const char *selector;
    int64_t timeout_ms;
    int dry_run;
    bool plan;
};

static enum exit_status print_plan(const struct drain_flags *flags, const struct arguments *arguments,
                                   struct drain_options options)
{
    AUTO(source) source = {.purpose = "planning the drain", .kinds = PLACEMENT_KINDS};
    AUTO(retained) nodes = {0};
    struct error err;

    if (!source_load(&source, &flags->source, &err) ||
        !choose_nodes(source.setting.cluster, arguments, flags->selector, &nodes, &err))
        return report_error("%s", err.text);
    options.config = &source.setting.config;
    options.unknown_kinds = source.setting.unknown_kinds;

    AUTO(html_report) page = html_begin(flags->source.output, source.setting.cluster);
    AUTO(drain) drain = drain_begin(source.setting.cluster, &options);
    bool unblocked = drain_plan(&drain, nodes.value);
    drain_skip_finished(&drain);
    warnings_add_keys(&source.setting.warnings, &drain.warnings);
    output_drain(&source.setting, flags->source.output, &page, &drain, nodes.value);
    return unblocked && drain.unknown.count == 0 ? EXIT_YES : EXIT_NO;
}

static enum exit_status drain_live(const struct drain_flags *flags, const struct arguments *arguments,
                                   struct evacuation_policy policy)
{
    AUTO(setting) setting = {0};
    AUTO(connection) connection = {0};
    AUTO(retained) nodes = {0};
    struct error err;

    if (!open_live(&flags->source, flags->timeout_ms, &connection, &setting, &err) ||
        !choose_nodes(connection.runtime->cluster, arguments, flags->selector, &nodes, &err))
        return report_error("%s", err.text);
    policy.plan.config = &setting.config;

    struct progress_printer printer = {flags->dry_run, policy.plan.disable_eviction, &setting,
                                       .nodes = nodes.value};
    struct drainer *drainer =
        drainer_new(connection.runtime, &(struct drainer_options){policy, flags->timeout_ms, flags->dry_run},
                    nodes.value, progress_observer(&printer));
    struct task *task = drainer_task(drainer);
    bool stopped = !connection_run(&connection, task) && drainer_has_begun(drainer);
    enum exit_status status = stopped ? EXIT_NO : task_exit_status(task);

    if (stopped)
        print_drain_stop(nodes.value, task->error.text, hint_for_same_nodes("uncordon", arguments));
    drainer_free(drainer);
    return status;
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    const struct drain_flags *flags = context;
    AUTO(retained) pod_selector = {0};
    struct evacuation_policy policy;
    struct error err;

    if (!check_node_choice(arguments, flags->selector, &err) ||
        !evacuation_policy_from(&flags->eviction, flags->source.seed, &policy, &pod_selector, &err))
        return report_error("%s", err.text);
    return flags->plan ? print_plan(flags, arguments, policy.plan) : drain_live(flags, arguments, policy);
}

static const struct flag own_flags[] = {
    {"plan", "Only print the plan.", FLAG_BOOL(drain_flags, plan)},
    {"selector", "Drain the nodes with these labels.", FLAG_STRING(drain_flags, selector), .letter = 'l',
     .value_name = "SELECTOR"},
    {"timeout", "Give up after this long; 0 never does.", FLAG_DURATION(drain_flags, timeout_ms),
     .fallback = "0s"},
    DRY_RUN_FLAG(
        drain_flags,
        "Print the progress lines and change nothing; with server, the API server checks each step."),
    {0},
};

static const struct flag_group groups[] = {{"Drain", own_flags, 0},
                                           {"Pods", eviction_flags, offsetof(struct drain_flags, eviction)},
                                           SOURCE_GROUPS(drain_flags, source, output_flags_with_html),
                                           {0}};

const struct command drain_command = {
    .name = "drain",
    .operands = "NODE...",
    .summary = "Empty nodes, with a plan first",
    .description =
        "Finds a destination or a blocker for every pod. If anything blocks, it says so and changes nothing. "
        "Otherwise it cordons the nodes and evicts their pods in waves that respect disruption budgets, "
        "waiting "
        "for the replacements to be Ready.\n\n"
        "It takes the flags of kubectl drain. After an interruption, running it again carries on, and berth "
        "uncordon undoes it.",
    .examples = "# Would it work?\n"
                "berth drain n1 --ignore-daemonsets --plan\n"
                "\n"
                "# Do it, with no downtime for Deployments of one replica\n"
                "berth drain n1 --ignore-daemonsets --surge",
    .groups = groups,
    .most_operands = ANY_NUMBER,
    .options_size = sizeof(struct drain_flags),
    .run = run,
};
