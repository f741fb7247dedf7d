/* berth shadow */
#include "render/shadow.h"
#include "cli/commands.h"
#include "cli/common_flags.h"
#include "cli/connection.h"
#include "cli/scheduler_config.h"
#include "io/serve/serve.h"

enum { LONGEST_LAG_MS = 5 * 60 * 1000, POLL_MS = 250 };

struct shadow_flags {
    int64_t duration_ms;
    struct shadow_options shadow;
    const char *config, *address;
    struct feature_flags features;
    struct kubeconfig_options cluster;
    int output; /* enum output_format */
    struct log_flags log;
};

struct wiring {
    struct setting setting; /* only its configuration and warnings */
    struct connection connection;
    struct shadow *shadow;
    struct server *server;
};

static void wiring_free(struct wiring *wiring)
{
    server_free(wiring->server);
    shadow_free(wiring->shadow);
    connection_free(&wiring->connection);
    setting_free(&wiring->setting);
}

static void serve_liveness(void *context, struct response *response)
{
    (void)context;
    buffer_add(&response->body, "ok");
}

static void serve_readiness(void *mirror, struct response *response)
{
    bool ready = mirror_is_fresh(mirror) && mirror_keeps_up(mirror);

    response->status = ready ? 200 : 500;
    buffer_add(&response->body, ready ? "ok" : "the cache is behind");
}

static bool start(struct wiring *wiring, struct shadow_flags *flags, struct error *err)
{
    static const struct route routes[] = {
        {"/livez", serve_liveness}, {"/readyz", serve_readiness}, {"/metrics", serve_metrics}, {0}};
    struct connection *connection = &wiring->connection;

    if (!setting_load_config(&wiring->setting, flags->config, CONFIG_FOR_PLANNING, err) ||
        !feature_flags_choose(&flags->features, &connection->features, &wiring->setting.warnings, err) ||
        !connection_begin(connection, &flags->cluster, "shadow", err))
        return false;
    flags->shadow.config = &wiring->setting.config;
    wiring->shadow = shadow_new(connection->runtime, &flags->shadow);
    if (*atom_text(flags->address) &&
        !(wiring->server =
              server_new_at(connection->loop, flags->address, routes, connection->runtime->mirror, err)))
        return error_wrap(err, "--address");
    return connection_sync(connection, 0, err);
}

static enum exit_status run(void *options, const struct arguments *arguments)
{
    struct shadow_flags *flags = options;
    AUTO(wiring) wiring = {0};
    struct connection *connection = &wiring.connection;
    struct error err;

    if (flag_given(arguments, "for") && flags->duration_ms == 0)
        return report_error("--for: must be more than 0; leave it out to run until a signal");
    if (flags->shadow.lag_ms > LONGEST_LAG_MS)
        return report_error("--lag: must be %s or less", duration_text(LONGEST_LAG_MS).text);
    log_flags_apply(&flags->log);
    if (!start(&wiring, flags, &err))
        return report_error("%s", err.text);
    loop_run_until(connection->loop, &connection->interrupted, flags->duration_ms ? flags->duration_ms : -1);

    const struct shadow_tally *tally = shadow_tally(wiring.shadow);
    log_info("Stopping, once the last decisions are judged");
    shadow_stop(wiring.shadow);
    connection->interrupted = false;
    while (!tally->finished && !connection->interrupted)
        loop_turn(connection->loop, POLL_MS);
    log_flush(true);
    if (!tally->finished)
        warnings_add(&wiring.setting.warnings, "a signal came before the last decisions were judged");
    output_shadow(&wiring.setting, flags->output, tally);
    return tally->finished && tally_is_reassuring(tally) ? EXIT_YES : EXIT_NO;
}

static const struct flag flags[] = {
    {"for", "Stop and report after this long. Without it, SIGINT or SIGTERM does that.",
     FLAG_DURATION(shadow_flags, duration_ms)},
    CONFIG_FLAG(shadow_flags, config, "The other scheduler's KubeSchedulerConfiguration, to judge by."),
    FEATURE_FLAGS(shadow_flags, features),
    {"scheduler-name", "Judge only the pods of these schedulers.",
     FLAG_LIST(shadow_flags, shadow.scheduler_names), .value_name = "A,B"},
    {"lag", "How far a watch, berth's or the other scheduler's, may trail the API server.",
     FLAG_DURATION(shadow_flags, shadow.lag_ms), .fallback = "2s"},
    CLUSTER_FLAGS(shadow_flags, cluster, "the cluster"),
    IGNORED_NAMESPACE_FLAG("a scheduler works in all of them"),
    {0},
};

static const struct flag reporting_flags[] = {
    {"output", "The format of the report.", FLAG_CHOICE(shadow_flags, output, "text", "json"), .letter = 'o',
     .fallback = "text"},
    {"address", "Serve /metrics, /livez and /readyz here, over plain HTTP.",
     FLAG_STRING(shadow_flags, address), .value_name = "[IP]:PORT"},
    VERBOSITY_FLAG(shadow_flags, log, "With 2, log Outscored binds too."),
    LOG_FORMAT_FLAG(shadow_flags, log, "The format of the log."),
    {0},
};

static const struct flag_group groups[] = {{"Flags", flags, 0},
                                           {"Output", reporting_flags, 0},
                                           KUBECTL_GROUP(shadow_flags, cluster),
                                           KUBECTL_LOG_GROUP,
                                           {0}};

const struct command shadow_command = {
    .name = "shadow",
    .summary = "Watch another scheduler at work, and report where berth would differ",
    .description =
        "Judges each of the other scheduler's decisions by berth's rules, against the cluster as that "
        "scheduler "
        "could have seen it. WouldRefuse is a bind that berth would not allow. WouldPlace is a pod left "
        "pending "
        "for which berth has a node. Outscored is a bind to another node than berth's best, which sampling "
        "and "
        "timing can cause.\n\n"
        "It needs only the rights to list and watch, and writes nothing. It exits 0 if every difference is "
        "Outscored.",
    .examples = "# Watch kube-scheduler for ten minutes\n"
                "berth shadow --for 10m\n\n"
                "# With its configuration, and with metrics, until stopped\n"
                "berth shadow --config scheduler.yaml --address 127.0.0.1:8086",
    .groups = groups,
    .options_size = sizeof(struct shadow_flags),
    .run = run,
};
