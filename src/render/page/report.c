#include "render/page/report.h"

#include "render/page/series.h"

static const char *const tone_names[] = {"note", "good", "warning", "bad"};

void html_report_free(struct html_report *report)
{
    states_free(&report->states);
    buffer_free(&report->verdict);
    buffer_free(&report->steps);
    buffer_free(&report->figures);
    buffer_free(&report->passages);
    buffer_free(&report->accounts);
    buffer_free(&report->marks);
    buffer_free(&report->tables);
}

static void add_texts(struct buffer *series, const char *const *texts, size_t count)
{
    struct json json = series_next(series);

    write_texts(&json, NULL, texts, count);
}

static enum tone tone_of(enum style style)
{
    static const enum tone tones[] = {
        [STYLE_GOOD] = TONE_GOOD, [STYLE_WARNING] = TONE_WARNING, [STYLE_BAD] = TONE_BAD};

    return tones[style];
}

static void write_passage(struct json *json, const struct passage *passage)
{
    const struct table *table = &passage->table;
    const char *const *cells = (const char *const *)table->cells.items;

    json_begin_object(json, NULL);
    if (passage->kind == PASSAGE_TABLE) {
        size_t header = table->has_header ? table->column_count : 0;
        write_texts(json, "columns", cells, header);
        json_begin_array(json, "rows");
        for (size_t first = header; first < table->cells.count; first += table->column_count)
            write_texts(json, NULL, cells + first, table->column_count);
        json_end_array(json);
    } else {
        json_string(json, passage->kind == PASSAGE_HEADING ? "heading" : "line", buffer_text(&passage->text));
        json_string(json, "tone", tone_names[tone_of(passage->style)]);
    }
    json_end_object(json);
}

void html_say(struct html_report *report, enum tone tone, const char *text)
{
    add_texts(&report->verdict, CELLS(tone_names[tone], text));
}

void html_say_all(struct html_report *report, const struct transcript *lines)
{
    VEC_EACH (line, lines->passages)
        html_say(report, tone_of(line->style), buffer_text(&line->text));
}

void html_add_transcript(struct html_report *report, const struct transcript *transcript)
{
    bool has_verdict = false;

    VEC_EACH (passage, transcript->passages) {
        struct json json = series_next(&report->passages);
        if (has_verdict || passage->kind != PASSAGE_LINE)
            write_passage(&json, passage);
        else
            html_say(report, tone_of(passage->style), buffer_text(&passage->text));
        has_verdict |= tone_of(passage->style) != TONE_NOTE;
    }
}

void html_add_step(struct html_report *report, const char *action, const char *subject, const char *reason)
{
    add_texts(&report->steps, CELLS(action, subject, reason));
}

void html_add_figure(struct html_report *report, const char *name, const char *now, const char *after)
{
    add_texts(&report->figures, CELLS(name, now, after));
}

void html_add_account(struct html_report *report, const struct pointers *pods,
                      const struct transcript *transcript)
{
    struct json json = series_next(&report->accounts);

    json_begin_object(&json, NULL);
    json_begin_array(&json, "pods");
    VEC_EACH (pod, *pods)
        json_string(&json, NULL, object_name(*pod));
    json_end_array(&json);
    json_begin_array(&json, "passages");
    VEC_EACH (passage, transcript->passages)
        write_passage(&json, passage);
    json_end_array(&json);
    json_end_object(&json);
}

void html_mark_node(struct html_report *report, const char *node_name, enum tone tone, const char *text)
{
    add_texts(&report->marks, CELLS(node_name, tone_names[tone], text));
}

/* The last table is left open, for its rows. */
static const char *table_end(const struct html_report *report)
{
    return report->tables.length > 0 ? "]}" : "";
}

static void open_table(struct html_report *report, const char *title, enum tone tone, bool ranked,
                       const char *const *columns, size_t column_count)
{
    buffer_add(&report->tables, table_end(report));
    struct json json = series_next(&report->tables);
    json_begin_object(&json, NULL);
    json_string(&json, "title", title);
    json_string(&json, "tone", tone_names[tone]);
    json_bool(&json, "ranked", ranked);
    write_texts(&json, "columns", columns, column_count);
    json_begin_array(&json, "rows");
    report->column_count = column_count;
    report->row_count = 0;
}

void html_add_table(struct html_report *report, const char *title, enum tone tone, const char *const *columns,
                    size_t column_count)
{
    open_table(report, title, tone, false, columns, column_count);
}

void html_add_ranking(struct html_report *report, const char *title, enum tone tone,
                      const char *const *columns, size_t column_count)
{
    open_table(report, title, tone, true, columns, column_count);
}

void html_add_row(struct html_report *report, const char *const *cells, size_t cell_count)
{
    struct json json = {.out = &report->tables, .after_value = report->row_count++ > 0};

    ASSERT(cell_count == report->column_count);
    write_texts(&json, NULL, cells, cell_count);
}

atom html_list(atom_list names)
{
    AUTO(buffer) text = {0};

    EACH (name, names) {
        buffer_separate(&text, ", ");
        buffer_add(&text, name);
    }
    return atom_from(buffer_text(&text));
}

void html_report_write(const struct html_report *report, struct json *json)
{
    series_write(json, "verdict", &report->verdict);
    series_write(json, "steps", &report->steps);
    series_write(json, "figures", &report->figures);
    series_write(json, "passages", &report->passages);
    series_write(json, "accounts", &report->accounts);
    series_write(json, "marks", &report->marks);
    json_begin_array(json, "tables");
    buffer_add(json->out, buffer_text(&report->tables));
    buffer_add(json->out, table_end(report));
    json_end_array(json);
    states_write(&report->states, json);
}
