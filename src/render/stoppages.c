#include "render/stoppages.h"

#include "render/terminal.h"

#define HEADING "Jobs that stop until their pods are replaced"

void summarise_stoppages(struct buffer *out, const struct stoppages *stoppages)
{
    AUTO(map) gangs = {0};

    VEC_EACH (stoppage, *stoppages)
        map_add(&gangs, stoppage->gang, NULL, 1);
    if (gangs.count > 0)
        buffer_format(out, " It stops %zu whole job%s.", gangs.count, plural(gangs.count));
}

static const char *loss_of(const struct stoppage *stoppage)
{
    size_t count = list_count(stoppage->pods);
    AUTO(buffer) text = {0};

    buffer_format(&text, "%zu of its %d pods: ", count, stoppage->running);
    for (size_t i = 0; i < count; i++)
        list_name(&text, stoppage->pods[i]->meta->name, i, count);
    return atom_from(text.data);
}

void print_stoppages(const struct stoppages *stoppages)
{
    AUTO(table) table = {.has_header = true};

    if (stoppages->count == 0)
        return;
    print_heading(HEADING);
    TABLE_ROW(&table, "WAVE", "GANG", "LOSES");
    VEC_EACH (stoppage, *stoppages)
        TABLE_ROW(&table, number_text(stoppage->wave).text, stoppage->gang, loss_of(stoppage));
    table_print(&table);
}

void write_stoppages(struct json *json, const struct stoppages *stoppages)
{
    json_begin_array(json, "stoppedGangs");
    VEC_EACH (stoppage, *stoppages) {
        json_begin_object(json, NULL);
        json_string(json, "gang", stoppage->gang);
        json_integer(json, "wave", stoppage->wave);
        json_begin_array(json, "pods");
        EACH (pod, stoppage->pods)
            json_string(json, NULL, object_name(pod));
        json_end_array(json);
        json_integer(json, "running", stoppage->running);
        json_integer(json, "minimum", stoppage->minimum);
        json_end_object(json);
    }
    json_end_array(json);
}

void show_stoppages(struct html_report *report, const struct stoppages *stoppages)
{
    html_add_table(report, HEADING, TONE_WARNING, CELLS("Wave", "Gang", "Loses"));
    VEC_EACH (stoppage, *stoppages)
        html_add_row(report, CELLS(number_text(stoppage->wave).text, stoppage->gang, loss_of(stoppage)));
}
