/* report.h: what a page says, gathered as the JSON that web/types.d.ts describes. Wherever a text names a
 * node or a pod, the page links to it. */
#pragma once
#include "render/page/states.h"
#include "render/terminal.h"

enum tone { TONE_NOTE, TONE_GOOD, TONE_WARNING, TONE_BAD };

/* Some strings and their count. NULL is an empty cell. */
#define CELLS(...) (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))

/* A zeroed one is empty. */
struct html_report {
    struct states states;
    struct buffer verdict, steps, figures, passages, accounts, marks, tables;
    size_t column_count, row_count; /* of the last table */
};

void html_report_free(struct html_report *report);

/* Adds a line to the verdict, which takes the worst tone of its lines. Those of TONE_NOTE are small. */
void html_say(struct html_report *report, enum tone tone, const char *text);
void html_say_all(struct html_report *report, const struct transcript *lines);

/* The lines up to the first that has a colour join the verdict, and the rest comes after what to do. */
void html_add_transcript(struct html_report *report, const struct transcript *transcript);

/* What to do. Steps with one action are shown as one, with their subjects and the first reason. Either may be
 * NULL. */
void html_add_step(struct html_report *report, const char *action, const char *subject, const char *reason);

/* A number to stand beside the count of nodes. `after` is NULL if the plan has no bearing on it. */
void html_add_figure(struct html_report *report, const char *name, const char *now, const char *after);

/* What is shown when one of the pods is chosen. It is about the first, and holds for the others. */
void html_add_account(struct html_report *report, const struct pointers *pods,
                      const struct transcript *transcript);

/* Puts a word or two on a node, such as "wave 2". The page sees for itself what is new, gone or cordoned. */
void html_mark_node(struct html_report *report, const char *node_name, enum tone tone, const char *text);

/* Rows go to the last table, and empty tables and columns are left out. A table is sorted by its first two
 * columns, with 2 before 10, and a ranking keeps its order. Titles must differ. */
void html_add_table(struct html_report *report, const char *title, enum tone tone, const char *const *columns,
                    size_t column_count);
void html_add_ranking(struct html_report *report, const char *title, enum tone tone,
                      const char *const *columns, size_t column_count);
void html_add_row(struct html_report *report, const char *const *cells, size_t cell_count);

atom html_list(atom_list names); /* "a, b, c", for a cell */

void html_report_write(const struct html_report *report, struct json *json); /* as members */
