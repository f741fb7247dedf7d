#include "render/roll/roll.h"
#include "cli/hint.h"
#include "cli/roll_status.h"
#include "control/roller/roller.h"
#include "render/live_roll/live_roll.h"
#include "render/messages.h"
#include "render/terminal.h"

enum { REVISION_LENGTH_LIMIT = 253 };

struct roll_flags {
    struct source_options source;
    struct eviction_flags eviction;
    const char *selector, *command, *health_command, *revision, *max_unavailable, *lease_namespace,
        *bind_address;
    int64_t timeout_ms, update_timeout_ms, health_timeout_ms, job_wait_ms, metrics_port;
    int dry_run;
    bool plan, status, abandon, reboot, no_live_view;
};

static bool parse_max_unavailable(const char *text, struct portion *portion, struct error *err)
{
    size_t digits = strspn(text, "0123456789");
    bool is_percent = text[digits] == '%';
    long number = digits > 0 && digits < 10 && !text[digits + is_percent] ? strtol(text, NULL, 10) : 0;

    *portion = (struct portion){.number = (int32_t)number, .is_set = true, .is_percent = is_percent};
    return (number > 0 && (!is_percent || number <= 100)) ||
           error_set(
               err,
               "--max-unavailable: \"%.60s\" is neither a number above 0 nor a percentage from 1%% to 100%%",
               text);
}

static bool check_flags(const struct roll_flags *flags, struct error *err)
{
    int modes = (flags->plan || flags->dry_run) + flags->status + flags->abandon;

    if (modes > 1)
        return error_set(err, "give only one of --plan or --dry-run, --status and --abandon");
    if (modes == 0 && !*atom_text(flags->command))
        return error_set(err, "--exec must say what to run for each node; --plan only prints the waves");
    if (flags->health_command && !flags->health_command[strspn(flags->health_command, " \t\n")])
        return error_set(err, "--health-command is empty, so it would always pass");
    if (flags->revision && (!*flags->revision || strlen(flags->revision) > REVISION_LENGTH_LIMIT))
        return error_set(err, "--revision must have from 1 to %d characters", REVISION_LENGTH_LIMIT);
    for (const char *at = flags->revision; at && *at; at++) {
        if (*at <= ' ' || *at > '~')
            return error_set(err, "--revision must be printable ASCII, without spaces");
    }
    if ((flags->abandon || (flags->status && flags->metrics_port)) &&
        (flags->source.files || flags->source.live))
        return error_set(err, "--abandon and --metrics-port are for the live cluster, so they take no -f");
    return true;
}

static enum exit_status print_plan(const struct roll_flags *flags, const struct arguments *arguments,
                                   struct roller_options options)
{
    AUTO(source) source = {.purpose = "planning the roll", .kinds = PLACEMENT_KINDS};
    struct setting *setting = &source.setting;
    AUTO(retained) pool = {0};
    struct roll_survey survey;
    struct error err;

    if (!source_load(&source, &flags->source, &err) ||
        !choose_nodes(setting->cluster, arguments, flags->selector, &pool, &err) ||
        !roll_survey(setting->cluster, pool.value, &options, setting->now_s, &survey, &err))
        return report_error("%s", err.text);
    options.policy.plan.config = &setting->config;
    options.policy.plan.unknown_kinds = setting->unknown_kinds;

    struct roll_options planning = roll_survey_options(&survey, &options, setting->now_s);
    AUTO(html_report) page = html_begin(flags->source.output, setting->cluster);
    AUTO(roll) roll = roll_plan(setting->cluster, &planning);
    add_roll_warnings(&setting->warnings, &roll);
    output_roll(setting, flags->source.output, &page, &roll, &planning);
    return roll.blockers.count == 0 ? EXIT_YES : EXIT_NO;
}

static enum exit_status roll_live(const struct roll_flags *flags, const struct arguments *arguments,
                                  struct roller_options options)
{
    AUTO(setting) setting = {0};
    AUTO(connection) connection = {0};
    AUTO(retained) pool = {0};
    AUTO(roll_exporter) exporter = {&connection, arguments, flags->selector, flags->revision, NULL};
    struct progress_printer printer = {.deletes = flags->eviction.disable_eviction, .setting = &setting};
    struct error err;

    if (!open_live(&flags->source, flag_given(arguments, "timeout") ? flags->timeout_ms : 0, &connection,
                   &setting, &err) ||
        (flags->metrics_port &&
         !roll_exporter_start(&exporter, flags->bind_address, flags->metrics_port, &err)) ||
        !choose_nodes(connection.runtime->cluster, arguments, flags->selector, &pool, &err))
        return report_error("%s", err.text);
    options.policy.plan.config = &setting.config;

    struct roll_reporter *reporter = roll_reporter_new(&printer, connection.runtime, !flags->no_live_view);
    struct roller *roller =
        roller_new(connection.runtime, &options, pool.value, roll_reporter_observer(reporter));
    struct task *task = roller_task(roller);
    bool stopped = !connection_run(&connection, task) && roller_revision(roller);
    enum exit_status status = stopped ? EXIT_NO : task_exit_status(task);

    roll_reporter_free(reporter);
    if (stopped)
        print_roll_stop(roller_revision(roller), task->error.text,
                        hint_for_same_nodes("roll --abandon", arguments));
    roller_wind_down(roller);
    roller_free(roller);
    return status;
}

static enum exit_status serve_status(const struct roll_flags *flags, const struct arguments *arguments)
{
    AUTO(connection) connection = {0};
    AUTO(retained) pool = {0};
    AUTO(roll_exporter) exporter = {&connection, arguments, flags->selector, flags->revision, NULL};
    struct error err;

    if (!connection_open(&connection, &flags->source.cluster, KIND_BIT(KIND_NODE), 0, &err) ||
        !choose_nodes(connection.runtime->cluster, arguments, flags->selector, &pool, &err) ||
        !roll_exporter_start(&exporter, flags->bind_address, flags->metrics_port, &err))
        return report_error("%s", err.text);
    print_aside("serving /metrics on %s, port %d", flags->bind_address, server_port(exporter.server));
    loop_run_until(connection.loop, &connection.interrupted, -1);
    return EXIT_YES;
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    struct roll_flags *flags = context;
    bool reads_every_node =
        (flags->plan || flags->status) && !flags->selector && arguments->positional.count == 0;
    AUTO(retained) pod_selector = {0};
    struct roller_options options = {.revision = flags->revision,
                                     .command = flags->command,
                                     .health_command = flags->health_command,
                                     .reboot = flags->reboot,
                                     .health_timeout_ms = flags->health_timeout_ms,
                                     .job_wait_ms = flags->job_wait_ms,
                                     .timeout_ms = flags->timeout_ms,
                                     .update_timeout_ms = flags->update_timeout_ms,
                                     .lease_namespace = flags->lease_namespace,
                                     .launch = process_start,
                                     .cancel = process_cancel};
    struct error err;

    if (reads_every_node)
        flags->selector = "";
    if (!(reads_every_node || check_node_choice(arguments, flags->selector, &err)) ||
        !check_flags(flags, &err) ||
        !parse_max_unavailable(flags->max_unavailable, &options.max_unavailable, &err) ||
        !evacuation_policy_from(&flags->eviction, flags->source.seed, &options.policy, &pod_selector, &err))
        return report_error("%s", err.text);

    if (flags->abandon)
        return change_cordons(&flags->source.cluster, arguments, flags->selector, CORDON_ABANDON_ROLL,
                              DRY_RUN_NONE);
    if (flags->status && flags->metrics_port)
        return serve_status(flags, arguments);
    if (flags->status)
        return print_roll_status(&flags->source, arguments, flags->selector, flags->revision,
                                 flags->lease_namespace);
    return flags->plan || flags->dry_run ? print_plan(flags, arguments, options)
                                         : roll_live(flags, arguments, options);
}

static const struct flag own_flags[] = {
    {"selector", "Roll the nodes with these labels.", FLAG_STRING(roll_flags, selector), .letter = 'l',
     .value_name = "SELECTOR"},
    {"exec", "The shell command that updates one drained node, whose name is in $BERTH_NODE.",
     FLAG_STRING(roll_flags, command), .value_name = "COMMAND"},
    {"reboot", "A node is back when its boot ID has changed, rather than at its next heartbeat.",
     FLAG_BOOL(roll_flags, reboot)},
    {"max-unavailable", "How many of the nodes may be down at once, or what percentage.",
     FLAG_STRING(roll_flags, max_unavailable), .fallback = "1", .value_name = "N|N%"},
    {"revision", "The roll's name. Nodes that have finished it are left alone.",
     FLAG_STRING(roll_flags, revision), .value_name = "NAME"},
    {"timeout", "How long a wave may take to drain; 0 for ever.", FLAG_DURATION(roll_flags, timeout_ms),
     .fallback = "1h"},
    {"update-timeout", "How long the command and the node's return may take; 0 for ever.",
     FLAG_DURATION(roll_flags, update_timeout_ms), .fallback = "1h"},
    {"health-command",
     "A shell command that must pass before the next wave. The last wave's nodes are in $BERTH_NODES.",
     FLAG_STRING(roll_flags, health_command), .value_name = "COMMAND"},
    {"health-timeout", "For how long the health command is tried before the roll stops; 0 for ever.",
     FLAG_DURATION(roll_flags, health_timeout_ms), .fallback = "10m"},
    {"wait-for-jobs", "How long the pods of Jobs get to finish on a cordoned node, before it is drained.",
     FLAG_DURATION(roll_flags, job_wait_ms)},
    {"no-live-view", "Print only lines, even on a terminal.", FLAG_BOOL(roll_flags, no_live_view)},
    {"plan", "Only print the waves.", FLAG_BOOL(roll_flags, plan)},
    DRY_RUN_FLAG(roll_flags, "The same as --plan."),
    {"status", "Only say how far the roll has come, and whether it still runs.",
     FLAG_BOOL(roll_flags, status)},
    {"abandon", "Give up an unfinished roll: remove its marks, and lift the cordons that it set.",
     FLAG_BOOL(roll_flags, abandon)},
    {"metrics-port", "Serve /metrics over HTTP on this port. With --status, do so until stopped.",
     FLAG_INTEGER(roll_flags, metrics_port, 0, 65535)},
    {"bind-address", "The address to serve metrics on.", FLAG_STRING(roll_flags, bind_address),
     .fallback = "127.0.0.1", .value_name = "IP"},
    {"lease-namespace", "Where the Lease is kept that stops a roll from running twice at once.",
     FLAG_STRING(roll_flags, lease_namespace), .fallback = "kube-system", .value_name = "NAME"},
    {0},
};

static const struct flag_group groups[] = {{"Roll", own_flags, 0},
                                           {"Pods", eviction_flags, offsetof(struct roll_flags, eviction)},
                                           SOURCE_GROUPS(roll_flags, source, output_flags_with_html),
                                           {0}};

const struct command roll_command = {
    .name = "roll",
    .operands = "[NODE...]",
    .summary = "Drain, update and return a pool's nodes in waves",
    .description =
        "Drains each node, runs a command for it, waits for it to be back, and uncordons it. Waves come from "
        "--max-unavailable, zones, disruption budgets and spare room. It implies --ignore-daemonsets and "
        "--allow-pending.\n\n"
        "Progress is kept on the nodes, so running it again carries on. That may run the command a second "
        "time for "
        "a node. A failed command or drain marks its node degraded and stops the roll.",
    .examples = "# Reboot a pool, a tenth at a time\n"
                "berth roll -l pool=web --max-unavailable 10% --reboot --exec 'ssh \"$BERTH_NODE\" sudo "
                "shutdown -r +1'\n"
                "\n"
                "# How far has it come?\n"
                "berth roll -l pool=web --status",
    .groups = groups,
    .most_operands = ANY_NUMBER,
    .options_size = sizeof(struct roll_flags),
    .run = run,
};
