#include "cli/roll_status.h"

#include "control/roller/status.h"
#include "render/terminal.h"

static const char *state_of(const struct roll_status *status, const struct rolled_node *rolled)
{
    bool is_part = rolled->record.revision &&
                   (rolled->record.revision == status->revision || rolled->record.state != ROLL_DONE);

    return is_part ? roll_state_names[rolled->record.state] : NULL;
}

static void write_status(const struct source *source, const struct roll_status *status)
{
    AUTO(buffer) text = {0};
    struct json json = {.out = &text, .pretty = true};

    json_begin_object(&json, NULL);
    json_string(&json, "revision", status->revision);
    json_integer(&json, "total", (int64_t)status->nodes.count);
    json_integer(&json, "updated", (int64_t)status->updated);
    json_integer(&json, "ready", (int64_t)status->ready);
    json_integer(&json, "unavailable", (int64_t)status->unavailable);
    json_integer(&json, "degraded", (int64_t)status->degraded);
    json_begin_array(&json, "nodes");
    VEC_EACH (rolled, status->nodes) {
        json_begin_object(&json, NULL);
        json_string(&json, "name", rolled->node->meta->name);
        json_string(&json, "state", state_of(status, rolled));
        json_string(&json, "unavailable", rolled->unavailable);
        json_string(&json, "reason", rolled->record.reason);
        json_end_object(&json);
    }
    json_end_array(&json);
    source_write_warnings(source, &json);
    json_end_object(&json);
    print_json_end(&json);
}

static const char *count_text(size_t count)
{
    return atom_format("%zu", count);
}

static void print_status(const struct roll_status *status)
{
    AUTO(table) counts = {.has_header = true};
    AUTO(table) nodes = {.has_header = true};

    TABLE_ROW(&counts, "REVISION", "TOTAL", "UPDATED", "READY", "UNAVAILABLE", "DEGRADED");
    TABLE_ROW(&counts, status->revision ? status->revision : "-", count_text(status->nodes.count),
              count_text(status->updated), count_text(status->ready), count_text(status->unavailable),
              count_text(status->degraded));
    table_print(&counts);
    TABLE_ROW(&nodes, "NODE", "STATE", "SINCE", "WHY");
    VEC_EACH (rolled, status->nodes) {
        const struct roll_record *record = &rolled->record;
        const char *state = state_of(status, rolled);
        if (rolled->unavailable || (record->state != ROLL_WAITING && record->state != ROLL_DONE))
            TABLE_ROW(&nodes, rolled->node->meta->name, state ? state : "-",
                      state ? time_text(record->since_s).text : "-",
                      record->reason ? record->reason : rolled->unavailable);
    }
    if (nodes.cells.count > nodes.column_count) {
        print_heading("Unavailable or under way");
        table_print(&nodes);
    }
}

enum exit_status print_roll_status(const struct source_options *options, const struct arguments *arguments,
                                   const char *selector, const char *revision)
{
    AUTO(source) source = {.kinds = KIND_BIT(KIND_NODE)};
    AUTO(held) pool = {0};
    AUTO(roll_status) status = {0};
    struct error err;

    if (options->output == OUTPUT_HTML)
        return report_error("-o html is for --plan");
    if (!source_load(&source, options, &err) ||
        !choose_nodes(source.setting.cluster, arguments, selector, &pool, &err) ||
        !roll_status_read(source.setting.cluster, pool.value, revision, &status, &err))
        return report_error("%s", err.text);
    if (options->output == OUTPUT_JSON) {
        write_status(&source, &status);
    } else {
        source_report_warnings(&source);
        print_status(&status);
    }
    return EXIT_YES;
}

static void serve_status(void *context, struct response *response)
{
    const struct roll_exporter *exporter = context;
    const struct cluster *cluster = exporter->link->cluster;
    AUTO(held) pool = {0};
    AUTO(roll_status) status = {0};
    struct error err;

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

    exporter->server = server_new(exporter->link->loop, &options, routes, exporter, err);
    return exporter->server != NULL;
}

void roll_exporter_free(struct roll_exporter *exporter)
{
    server_free(exporter->server);
}
