#include "render/roll/openshift.h"
#include "render/roll/roll.h"
#include "render/terminal.h"

static const char *state_of(const struct roll_status *status, const struct rolled_node *rolled)
{
    bool is_part = rolled->record.revision &&
                   (rolled->record.revision == status->revision || rolled->record.state != ROLL_DONE);

    return is_part ? roll_state_names[rolled->record.state] : NULL;
}

static const char *const run_names[] = {[RUN_FINISHED] = "Finished",
                                        [RUN_UNKNOWN] = "Unknown",
                                        [RUN_RUNNING] = "Running",
                                        [RUN_STOPPED] = "Stopped",
                                        [RUN_DEAD] = "Dead"};

static void write_status(const struct setting *setting, const struct roll_status *status,
                         const struct stalls *stalls)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    json_string(&json, "revision", status->revision);
    json_string(&json, "run", run_names[status->run]);
    json_string(&json, "runner", status->runner);
    json_string(&json, "lastSeen", status->last_seen_s ? time_text(status->last_seen_s).text : NULL);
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
    write_openshift(&json, stalls);
    end_result(&json, setting);
}

static const char *count_text(size_t count)
{
    return atom_format("%zu", count);
}

static void print_run(const struct roll_status *status)
{
    const char *carry_on = "Run its command again to carry on.";

    if (status->run == RUN_NONE && status->revision)
        print_line(STYLE_STRONG, "Roll %s has not begun on these nodes.", status->revision);
    else if (status->run == RUN_NONE)
        print_line(STYLE_STRONG, "berth has not rolled these nodes.");
    else if (status->run == RUN_FINISHED)
        print_line(STYLE_GOOD, "Roll %s has finished.", status->revision);
    else if (status->run == RUN_RUNNING)
        print_line(STYLE_GOOD, "Roll %s is running, as %s.", status->revision, status->runner);
    else if (status->run == RUN_STOPPED)
        print_line(STYLE_BAD, "Roll %s stopped at %s. %s", status->revision,
                   time_text(status->last_seen_s).text, carry_on);
    else if (status->run == RUN_DEAD)
        print_line(STYLE_BAD, "Roll %s is dead: it was last heard of at %s. %s", status->revision,
                   time_text(status->last_seen_s).text, carry_on);
    else
        print_line(STYLE_WARNING, "Roll %s is unfinished. Whether it still runs is not known.",
                   status->revision);
}

static void print_status(const struct roll_status *status)
{
    AUTO(table) counts = {.has_header = true};
    AUTO(table) nodes = {.has_header = true};

    print_run(status);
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

void output_roll_status(const struct setting *setting, enum output_format format,
                        const struct roll_status *status, const struct stalls *stalls)
{
    if (format == OUTPUT_JSON) {
        write_status(setting, status, stalls);
    } else {
        print_warnings(setting);
        print_status(status);
        print_openshift(stalls);
    }
}
