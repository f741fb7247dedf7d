#include "cli/roll_status.h"

#include "cli/upgrade_source.h"
#include "control/roller/roller.h"
#include "render/roll/roll.h"

enum exit_status print_roll_status(const struct source_options *options, const struct arguments *arguments,
                                   const char *selector, const char *revision, const char *lease_namespace)
{
    AUTO(source) source = {.purpose = "reading the roll's status", .kinds = KIND_BIT(KIND_NODE)};
    AUTO(retained) pool = {0};
    AUTO(roll_status) status = {0};
    AUTO(upgrade) upgrade = {0};
    struct error err;

    source_read_upgrade(&source, &upgrade);
    if (options->output == OUTPUT_HTML)
        return report_error("-o html is for --plan");
    if (!source_load(&source, options, &err) ||
        !choose_nodes(source.setting.cluster, arguments, selector, &pool, &err) ||
        !roll_status_read(source.setting.cluster, pool.value, revision, &status, &err))
        return report_error("%s", err.text);
    if (source.client)
        roll_status_ask_lease(&status, source.client, lease_namespace, &source.setting.warnings);

    AUTO(stalls) stalls = stalls_find(&upgrade, source.setting.cluster, &source.setting.warnings);
    output_roll_status(&source.setting, options->output, &status, &stalls);
    return EXIT_YES;
}

static void serve_status(void *context, struct response *response)
{
    const struct roll_exporter *exporter = context;
    const struct cluster *cluster = exporter->connection->runtime->cluster;
    AUTO(retained) pool = {0};
    AUTO(roll_status) status = {0};
    struct error err;

    if (response_awaits_own_turn(response))
        return;
    if (!choose_nodes(cluster, exporter->arguments, exporter->selector, &pool, &err) ||
        !roll_status_read(cluster, pool.value, exporter->revision, &status, &err)) {
        response->status = 500;
        buffer_format(&response->body, "%s\n", err.text);
        return;
    }
    serve_metrics(NULL, response);
    roll_status_write_metrics(&status, &response->body);
}

bool roll_exporter_start(struct roll_exporter *exporter, const char *address, int64_t port, struct error *err)
{
    static const struct route routes[] = {{"/metrics", serve_status}, {0}};
    struct serving_options options = {.bind_address = address, .secure_port = port, .plain_http = true};

    exporter->server = server_new(exporter->connection->loop, &options, routes, exporter, err);
    return exporter->server != NULL;
}

void roll_exporter_free(struct roll_exporter *exporter)
{
    server_free(exporter->server);
}
