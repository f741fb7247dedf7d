#include "cli/rebalance/rebalance.h"

#include "cli/drain_shared.h"
#include "cli/rebalance/flags.h"
#include "codec/config/config.h"
#include "control/rebalancer/rebalancer.h"
#include "io/serve/serve.h"
#include "render/progress.h"
#include "render/rebalance/rebalance.h"

enum { STOP_TIMEOUT_MS = 2000 };

static enum exit_status print_plan(const struct rebalance_flags *flags, struct rebalance_options options)
{
    AUTO(source) source = {.purpose = "planning the rebalance",
                           .kinds = PLACEMENT_KINDS | KIND_BIT(KIND_LEASE)};
    struct error err;

    if (!source_load(&source, &flags->source, &err))
        return report_error("%s", err.text);
    options.keeps_holds = scheduler_keeps_holds(&source.setting, flags->scheduler);

    AUTO(html_report) page = html_begin(flags->source.output, source.setting.cluster);
    AUTO(rebalance) plan = rebalance_plan(&source.setting, &options);
    output_rebalance(&source.setting, flags->source.output, &page, &plan);
    return plan.unmended.count == 0 ? EXIT_YES : EXIT_NO;
}

struct wiring {
    struct setting setting; /* only its configuration and warnings */
    struct connection connection;
    struct rebalancer_options options;
    struct rebalancer *rebalancer;
    struct server *server;
};

static void wiring_free(struct wiring *wiring)
{
    server_free(wiring->server);
    rebalancer_free(wiring->rebalancer);
    connection_free(&wiring->connection);
    setting_free(&wiring->setting);
    value_release(wiring->options.election.name);
    value_release(wiring->options.election.namespace);
}

static void answer(struct response *response, const char *problem)
{
    response->status = problem ? 500 : 200;
    buffer_add(&response->body, problem ? problem : "ok");
}

static void serve_liveness(void *context, struct response *response)
{
    const struct runtime *runtime = ((const struct connection *)context)->runtime;

    answer(response, runtime->leadership ? leadership_liveness_problem(runtime->leadership) : NULL);
}

static void serve_readiness(void *context, struct response *response)
{
    const struct runtime *runtime = ((const struct connection *)context)->runtime;

    answer(response,
           runtime->leadership ? leadership_readiness_problem(runtime->leadership) : "it is starting");
}

static bool start(struct wiring *wiring, const struct rebalance_flags *flags, struct observer observer,
                  struct error *err)
{
    static const struct route routes[] = {
        {"/livez", serve_liveness}, {"/readyz", serve_readiness}, {"/metrics", serve_metrics}, {0}};
    struct connection *connection = &wiring->connection;

    lease_flags_apply(&flags->lease, NULL, &wiring->options.election);
    if (!election_config_check(&wiring->options.election, err))
        return error_wrap(err, "--leader-elect");
    if (!prepare_live(&flags->source, connection, &wiring->setting, err) ||
        !connection_begin(connection, &flags->source.cluster, "rebalancer", err))
        return false;
    if (flags->interval_ms)
        log_flags_apply(&flags->log);
    VEC_EACH (text, wiring->setting.warnings.texts)
        observer_tell(&observer, (struct news){NEWS_WARNING, .text = *text});
    if (*atom_text(flags->address) &&
        !(wiring->server = server_new_at(connection->loop, flags->address, routes, connection, err)))
        return error_wrap(err, "--address");
    if (!connection_follow(connection, EVACUATION_KINDS, 5 * MINUTE_MS, err))
        return false;
    wiring->rebalancer = rebalancer_new(connection->runtime, &wiring->options, observer);
    return true;
}

static enum exit_status run_live(const struct rebalance_flags *flags, struct rebalance_options plan)
{
    AUTO(wiring) wiring = {.options = {.plan = plan,
                                       .config = &wiring.setting.config,
                                       .hold_keeping = flags->scheduler,
                                       .interval_ms = flags->interval_ms,
                                       .wave_timeout_ms = flags->wave_timeout_ms,
                                       .seed = (uint64_t)flags->source.seed}};
    struct progress_printer printer = {0};
    struct error err;

    if (!start(&wiring, flags, flags->interval_ms ? rebalance_log_observer() : progress_observer(&printer),
               &err))
        return report_error("%s", err.text);

    struct task *task = rebalancer_task(wiring.rebalancer);
    connection_run(&wiring.connection, task);
    runtime_wind_down(wiring.connection.runtime, STOP_TIMEOUT_MS);
    log_flush(true);
    return flags->interval_ms && task->error.code == ERROR_INTERRUPTED ? EXIT_YES : task_exit_status(task);
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    const struct rebalance_flags *flags = context;
    struct error err;

    if (flags->plan && flags->interval_ms)
        return report_error("--plan prints one plan, and takes no --interval");
    if (*atom_text(flags->address) && !flags->interval_ms)
        return report_error("--address is for a rebalance with --interval");

    AUTO(retained) policy = retain(rebalance_policy_from(flags, arguments, &err));
    if (!policy.value)
        return report_error("%s", err.text);

    AUTO(retained) namespace = retain(atom_from(flags->source.namespace));
    struct rebalance_options options = {.policy = policy.value,
                                        .namespace = namespace.value,
                                        .surge = flags->surge,
                                        .wave_size = (int32_t)flags->wave_size};
    return flags->plan ? print_plan(flags, options) : run_live(flags, options);
}

const struct command rebalance_command = {
    .name = "rebalance",
    .summary = "Move pods to mend broken placement rules and to make room",
    .description =
        "Finds the pods that break their topology spread, their affinity or a taint, as after an outage or a "
        "relabelling, and the pending pods and gangs that would fit if others moved. It evicts a pod only if "
        "its replacement will land somewhere better, in waves that respect disruption budgets. -n keeps to "
        "the pods of one namespace.\n\n"
        "It runs once, or with --interval as a controller. It exits 1 if something cannot be mended.",
    .examples = "# What would move?\n"
                "berth rebalance --plan\n\n"
                "# A zone is back: spread one namespace over it again\n"
                "berth rebalance -n shop --reasons TopologySpread\n\n"
                "# In place of the descheduler\n"
                "berth rebalance --policy-config-file policy.yaml --interval 2m",
    .groups = rebalance_flag_groups,
    .options_size = sizeof(struct rebalance_flags),
    .run = run,
};
