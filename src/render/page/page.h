/* page.h: a result as one self-contained page: a cluster's nodes by zone, and tables of what was decided.
 *
 *     AUTO(html_report) report = {0};
 *     html_add_cluster(&report, cluster);
 *     html_mark_node(&report, name, TONE_NOTE, "drained");
 *     html_add_table(&report, "Pending", TONE_BAD, CELLS("Pod", "Why"));
 *     html_add_row(&report, CELLS(object_name(pod), message));
 *     html_print(&report, "berth simulate", "12 pods placed, 1 pending.", &warnings);
 *
 * The report copies or retains what it is given, and every string stays text on the page. */
#pragma once
#include "engine/cluster.h"
#include "plan/warnings.h"

enum tone { TONE_NOTE, TONE_GOOD, TONE_WARNING, TONE_BAD };

/* Some strings and their count. NULL is an empty cell. */
#define CELLS(...) (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))

struct html_report {
    struct buffer nodes, marks, tables; /* JSON, so far */
    struct map label_numbers;           /* nodes share most labels, so each is written once */
    size_t column_count, row_count;     /* of the last table */
};

void html_report_free(struct html_report *report);

/* Adds every node, as full as it is now. Call it once, inside the what-if that the page should show. */
void html_add_cluster(struct html_report *report, const struct cluster *cluster);

/* Adds, as empty, a node that the cluster does not hold. */
void html_add_absent_node(struct html_report *report, const struct node *node);

/* Puts a word or two on a node, such as "wave 2". It may come before or after the node. */
void html_mark_node(struct html_report *report, const char *node_name, enum tone tone, const char *text);

/* Rows go to the last table. Empty tables and columns are left out. A cell that is a node's name links to the
 * node. */
void html_add_table(struct html_report *report, const char *title, enum tone tone, const char *const *columns,
                    size_t column_count);
void html_add_row(struct html_report *report, const char *const *cells, size_t cell_count);

/* On standard output. `summary` is a sentence or two. */
void html_print(const struct html_report *report, const char *title, const char *summary,
                const struct warnings *warnings);
