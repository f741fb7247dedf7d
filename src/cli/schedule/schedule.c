#include "cli/schedule/schedule.h"

#include "base/work.h"
#include "cli/schedule/flags.h"
#include "control/scheduler/scheduler.h"
#include "io/footprint.h"
#include "io/metrics.h"
#include "render/checkup.h"

#include <unistd.h>

enum { WIND_DOWN_MS = 2000 };

static void stop(void *loop)
{
    loop_stop(loop);
}

static struct server *serve(struct loop *loop, const struct schedule_options *options,
                            struct scheduler *scheduler, struct error *err)
{
    struct authorizer authorizer;

    if (!auth_new(loop, &options->auth, &authorizer, err))
        return NULL;
    return server_new_secure(loop, &options->serving, authorizer, scheduler_routes,
                             scheduler_status(scheduler), err);
}

static bool schedule_until_stopped(const struct schedule_options *options, struct client *client,
                                   struct error *err)
{
    struct loop *loop = client_loop(client);
    struct scheduler_options scheduling = {
        .config = &options->config,
        .max_parked_ms = options->pod_max_in_unschedulable_ms,
        .drift_interval_ms = options->cache_check_interval_ms > 0 ? options->cache_check_interval_ms : -1,
        .hold_room_after_ms = options->hold_room_after_ms,
        .seed = (uint64_t)unix_us() ^ (uint64_t)getpid() << 32,
    };
    struct runtime *runtime = runtime_new(client);
    runtime_choose_features(runtime, &options->features);
    struct scheduler *scheduler = scheduler_new(runtime, &scheduling, err);
    struct server *server = NULL;
    bool started =
        scheduler &&
        runtime_campaign(runtime, &options->config.election, options->config.delay_cache_until_active, err) &&
        (options->serving.secure_port == 0 || (server = serve(loop, options, scheduler, err)));

    if (started) {
        log_info("Starting berth", "version", BERTH_VERSION);
        footprint_shed();
        loop_run(loop);
        log_info("Shutting down");
        scheduler_wind_down(scheduler);
        runtime_wind_down(runtime, WIND_DOWN_MS);
    }
    server_free(server);
    scheduler_free(scheduler);
    runtime_free(runtime);
    return started;
}

static struct client *open_client(struct loop *loop, const struct schedule_options *options,
                                  struct error *err)
{
    const struct config *config = &options->config;
    struct kubeconfig_options where = options->cluster;
    struct client_options limits = {.qps = config->qps, .burst = config->burst, .component = "scheduler"};

    where.path = config->kubeconfig;
    where.component = true;
    return client_open(loop, &where, &limits, err);
}

static bool schedule(const struct schedule_options *options, struct error *err)
{
    log_flags_apply(&options->log);
    EACH (warning, options->warnings)
        log_warning(warning);
    if (options->write_config_to)
        return schedule_write_config(options, err);
    EACH (name, options->disabled_metrics)
        metrics_disable(atom_text(name));

    struct loop *loop = loop_new();
    loop_on_stop_signals(loop, stop, loop);
    struct client *client = open_client(loop, options, err);
    bool ran = client && schedule_until_stopped(options, client, err);
    client_free(client);
    loop_free(loop);
    log_flush(true);
    return ran;
}

static enum exit_status check(const struct schedule_options *options)
{
    struct mirror_needs needs = scheduler_needs(&(struct scheduler_options){.config = &options->config});
    AUTO(checkup) checkup = {0};
    AUTO(work) work = work_begin("checking the rights and the server");
    struct error err;
    struct loop *loop = loop_new();
    struct client *client = open_client(loop, options, &err);
    bool ran =
        client &&
        checkup_run(&checkup, client, &options->config, &needs, options->features.chosen_release, &err) &&
        checkup_serving(&checkup, loop, &options->serving, &options->auth, &err);

    client_free(client);
    loop_free(loop);
    if (!ran)
        return report_error("%s", err.text);
    output_checkup(&checkup, options->output, options->warnings);
    return checkup_passed(&checkup) ? EXIT_YES : EXIT_NO;
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    struct schedule_options *options = context;
    struct error err;
    enum exit_status status;

    if (!schedule_options_finish(options, arguments, &err))
        status = report_error("%s", err.text);
    else if (options->check)
        status = check(options);
    else
        status = schedule(options, &err) ? EXIT_YES : report_error("%s", err.text);
    schedule_options_free(options);
    return status;
}

const struct command schedule_command = {
    .name = "schedule",
    .summary = "Bind pending pods to nodes, in place of kube-scheduler or beside it",
    .description =
        "Takes kube-scheduler's flags and its KubeSchedulerConfiguration, and makes its decisions. Of "
        "several replicas, the one that holds the lease acts. A replica that loses the lease or the API "
        "server waits and tries again; only SIGTERM, SIGINT or SIGHUP ends it.",
    .examples = "# Would it work here? Prints the RBAC rules that are missing\n"
                "berth schedule --kubeconfig /etc/kubernetes/scheduler.conf --check\n"
                "\n"
                "# Replace kube-scheduler\n"
                "berth schedule --kubeconfig /etc/kubernetes/scheduler.conf\n"
                "\n"
                "# Run beside it, for the pods with schedulerName: berth\n"
                "berth schedule --kubeconfig admin.conf --scheduler-name berth --leader-elect-resource-name "
                "berth --secure-port 0",
    .groups = schedule_flag_groups,
    .options_size = sizeof(struct schedule_options),
    .logs_warnings = true,
    .run = run,
};
