#include "cli/autoscale/autoscale.h"

#include "base/log.h"
#include "cli/autoscale/flags.h"
#include "cli/autoscale/plan.h"
#include "cli/autoscale/price_watch.h"
#include "cli/scheduler_config.h"
#include "io/serve/serve.h"

/* Everything that the loop runs on. */
struct wiring {
    struct config config;
    struct loop *loop;
    struct client *client, *management;
    struct runtime *runtime;
    struct autoscaler *autoscaler;
    struct server *server;
    struct price_watch price_watch;
};

static void wiring_free(struct wiring *wiring)
{
    price_watch_free(&wiring->price_watch);
    server_free(wiring->server);
    autoscaler_free(wiring->autoscaler);
    runtime_free(wiring->runtime);
    if (wiring->management != wiring->client)
        client_free(wiring->management);
    client_free(wiring->client);
    loop_free(wiring->loop);
    config_free(&wiring->config);
}

static void answer(struct response *response, const char *problem)
{
    response->status = problem ? 500 : 200;
    buffer_add(&response->body, problem ? problem : "OK");
}

static void serve_liveness(void *context, struct response *response)
{
    answer(response, autoscaler_liveness_problem(context));
}

static void serve_readiness(void *context, struct response *response)
{
    answer(response, autoscaler_readiness_problem(context));
}

static bool listen_at(struct wiring *wiring, const char *address, struct error *err)
{
    static const struct route routes[] = {
        {"/health-check", serve_liveness}, {"/readyz", serve_readiness}, {"/metrics", serve_metrics}, {0}};

    return (wiring->server = server_new_at(wiring->loop, address, routes, wiring->autoscaler, err)) != NULL;
}

static bool start(struct wiring *wiring, struct autoscale_options *options, struct error *err)
{
    struct kubeconfig_options where = options->source.cluster;
    struct client_options limits = {
        .qps = options->qps, .burst = (int)options->burst, .component = "autoscaler"};
    struct features features = {0};
    AUTO(warnings) warnings = {0};

    where.component = where.no_variable = true;
    if (!scheduler_config_load(&wiring->config, options->source.config, CONFIG_FOR_AUTOSCALING, NULL, err) ||
        !feature_flags_choose(&options->source.features, &features, &warnings, err))
        return false;
    VEC_EACH (warning, warnings.texts)
        log_warning(*warning);
    options->loop.scale.config = &wiring->config;
    wiring->loop = loop_new();
    wiring->price_watch = (struct price_watch){.path = options->price_file,
                                               .list = &options->prices.list,
                                               .interval_ms = options->loop.scan_interval_ms};
    if (*atom_text(options->price_file))
        price_watch_start(&wiring->price_watch, wiring->loop);
    if (!(wiring->client = client_open(wiring->loop, &where, &limits, err)) ||
        !(wiring->management = autoscale_open_management(options, wiring->client, err)))
        return false;
    wiring->runtime = runtime_new(wiring->client);
    runtime_choose_features(wiring->runtime, &features);
    return (wiring->autoscaler = autoscaler_new(wiring->runtime, wiring->management, &options->loop, err)) &&
           (!*atom_text(options->address) || listen_at(wiring, options->address, err) ||
            error_wrap(err, "--address"));
}

static void stop(void *context)
{
    loop_stop(context);
}

static enum exit_status run_loop(struct autoscale_options *options, const struct arguments *arguments)
{
    AUTO(wiring) wiring = {0};
    struct error err;

    log_flags_apply(&options->log);
    VEC_EACH (warning, arguments->warnings)
        log_warning("A flag changes nothing", "warning", *warning);
    if (!start(&wiring, options, &err))
        return report_error("%s", err.text);
    loop_on_stop_signals(wiring.loop, stop, wiring.loop);
    loop_run(wiring.loop);
    log_info("Stopping");
    autoscaler_stop(wiring.autoscaler);
    log_flush(true);
    return EXIT_YES;
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    struct autoscale_options *options = context;
    enum exit_status status;
    struct error err;

    if (!autoscale_options_resolve(options, arguments, &err)) {
        status = report_error("%s", err.text);
    } else if (options->plan) {
        VEC_EACH (warning, arguments->warnings)
            print_warning("%s", *warning);
        status = autoscale_print_plan(options);
    } else {
        status = run_loop(options, arguments);
    }
    autoscale_options_release(options);
    return status;
}

const struct command autoscale_command = {
    .name = "autoscale",
    .summary = "Grow and shrink node groups, as cluster-autoscaler does",
    .description = "Adds machines for pods that fit no node, and removes the nodes whose pods all fit "
                   "elsewhere. It scales "
                   "Cluster API's MachineDeployments, MachineSets and MachinePools and OpenShift's "
                   "MachineSets, and takes "
                   "cluster-autoscaler's flags and annotations.\n\n"
                   "With --plan it prints one decision, ignoring timers and pods' ages, and changes nothing. "
                   "The exit status "
                   "is then 1 if some pending pod cannot be helped.",
    .examples =
        "# What would change in the current cluster?\n"
        "berth autoscale --plan\n\n"
        "# How many machines would this release need?\n"
        "berth autoscale --plan --live -f release.yaml\n\n"
        "# What could this cluster save? It needs no machine API.\n"
        "berth autoscale --plan --consolidate -f dump/ --price-per-cpu 0.032 --price-per-gib 0.0042\n\n"
        "# Run beside cluster-autoscaler, and compare\n"
        "berth autoscale --watch-only --kubeconfig workload.yaml --cloud-config management.yaml",
    .groups = autoscale_flag_groups,
    .options_size = sizeof(struct autoscale_options),
    .logs_warnings = true,
    .run = run,
};
