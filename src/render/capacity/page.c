#include "render/capacity/page.h"

#include "render/capacity/words.h"
#include "render/explain/explain.h"
#include "render/page/page.h"

static void add_verdict(struct html_report *report, const struct capacity *capacity)
{
    AUTO(transcript) transcript = {0};

    transcript_begin(&transcript);
    print_capacity_verdict(capacity);
    transcript_end();
    html_say_all(report, &transcript);
}

static void add_steps(struct html_report *report, const struct capacity *capacity)
{
    if (capacity->options.workload && capacity->more.count == 0)
        html_add_step(report, "before you scale it up, see to what limits it", NULL, capacity->more.limit);
    if (capacity->pending > 0)
        html_add_step(report, "ask berth explain why pending pods find no room", NULL, NULL);
    if (capacity->missing > 0)
        html_add_step(report, "count again with --with-missing-pods, since workloads still lack some", NULL,
                      NULL);
    if (capacity->more.unknown_kinds)
        html_add_step(report, "count again with what the dump leaves out", NULL, NULL);
    if (capacity->options.workload || capacity->missing > 0) /* the spare nodes' room may be needed */
        return;
    EACH (name, spare_names(&capacity->spare))
        html_add_step(report, "drain and remove the spare nodes, unless you keep them for growth or failures",
                      name, NULL);
}

static void add_rows(struct html_report *report, const struct table *table)
{
    const char *const *cells = (const char *const *)table->cells.items;

    for (size_t at = table->has_header ? table->column_count : 0; at < table->cells.count;
         at += table->column_count)
        html_add_row(report, cells + at, table->column_count);
}

static void add_groups(struct html_report *report, const struct capacity *capacity)
{
    AUTO(table) room = free_room_table(capacity, capacity->groups.count);
    AUTO(table) largest = largest_pod_table(capacity, capacity->groups.count);

    html_add_table(report, "Free room", TONE_NOTE, (const char *const *)room.cells.items, room.column_count);
    add_rows(report, &room);
    html_add_ranking(report, "The largest pod that fits", TONE_NOTE, CELLS(grouping(capacity), "pod"));
    add_rows(report, &largest);
}

static void add_nodes(struct html_report *report, const struct capacity *capacity)
{
    html_add_table(report, "Room for more of its pods", TONE_GOOD, CELLS("Node", "Pods"));
    MAP_EACH (entry, capacity->more.by_node) {
        if (entry->value)
            html_add_row(report, CELLS(entry->first, number_text((intptr_t)entry->value).text));
    }
    VEC_EACH (name, capacity->spare.names)
        html_mark_node(report, *name, TONE_GOOD, "spare");
    html_add_table(
        report, capacity->spare.names.count > 0 ? "Not spare, once the spare nodes have gone" : "Not spare",
        TONE_NOTE, CELLS("Node", "Reason", "Pod", "Why"));
    MAP_EACH (entry, capacity->spare.kept.map) {
        const struct kept_node *why = entry->value;
        html_add_row(report, CELLS(entry->first, why->reason, why->pod, why->detail));
    }
}

void show_capacity(struct setting *setting, const struct capacity *capacity)
{
    AUTO(html_report) report = html_begin(OUTPUT_HTML, setting->cluster);

    add_verdict(&report, capacity);
    add_steps(&report, capacity);
    add_groups(&report, capacity);
    add_nodes(&report, capacity);
    html_explain_pending(&report, setting);
    html_print(&report, "berth capacity", PAGE_REPORT, &setting->warnings);
}
