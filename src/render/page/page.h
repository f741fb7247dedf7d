/* page.h: a result as one self-contained page: the verdict, what to do, tables, and the cluster before and
 * after. web/ draws it, and docs/pages.md says what it shows.
 *
 *     AUTO(html_report) report = html_begin(format, cluster);
 *     ... plan ...
 *     html_say(&report, TONE_BAD, "12 pods placed, 1 pending.");
 *     html_add_step(&report, "add a node like n1", object_name(pod), NULL);
 *     html_add_table(&report, "Pending", TONE_BAD, CELLS("Pod", "Why"));
 *     html_add_row(&report, CELLS(object_name(pod), message));
 *     html_add_outcome(&report, cluster);
 *     html_print(&report, "berth simulate", PAGE_SIMULATION, &warnings);
 *
 * The report copies or retains what it is given, and every string stays text on the page. */
#pragma once
#include "plan/warnings.h"
#include "render/output.h"
#include "render/page/report.h"

/* Whether it tells of what is, or of what would be. */
enum page_kind { PAGE_REPORT, PAGE_PLAN, PAGE_SIMULATION };

/* Takes the cluster's present state, so call it before planning. For any other format it does nothing. */
struct html_report html_begin(enum output_format format, const struct cluster *cluster);

/* The cluster as the plan leaves it. Call it at most once. */
void html_add_outcome(struct html_report *report, const struct cluster *cluster);

/* On standard output. */
void html_print(const struct html_report *report, const char *title, enum page_kind kind,
                const struct warnings *warnings);
