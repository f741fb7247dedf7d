#include "render/blockers.h"

#include "render/messages.h"
#include "render/output.h"
#include "render/terminal.h"
#include "wording/blockers.h"

static const char *subject_of(const struct blocker *blocker)
{
    return blocker->pod ? atom_format("%s on %s", object_name(blocker->pod), blocker->node)
                        : atom_format("node %s", blocker->node);
}

void print_blockers(const struct blocker *blockers, size_t count)
{
    if (count > 0)
        print_heading("Blockers");
    for (const struct blocker *blocker = blockers; count-- > 0; blocker++) {
        print_text(STYLE_PLAIN, "  %s: ", subject_of(blocker));
        print_line(STYLE_BAD, "%s", blocker_names[blocker->reason]);
        print_line(STYLE_PLAIN, "    %s", blocker_detail(blocker));
        print_line(STYLE_PLAIN, "    Remedy: %s", blocker_remedy(blocker));
    }
}

void write_blockers(struct json *json, const struct blocker *blockers, size_t count)
{
    json_begin_array(json, "blockers");
    for (const struct blocker *blocker = blockers; count-- > 0; blocker++) {
        json_begin_object(json, NULL);
        json_string(json, "node", blocker->node);
        json_string(json, "pod", blocker->pod ? object_name(blocker->pod) : NULL);
        json_string(json, "reason", blocker_names[blocker->reason]);
        json_string(json, "detail", blocker_detail(blocker));
        json_string(json, "remedy", blocker_remedy(blocker));
        json_end_object(json);
        print_json_so_far(json);
    }
    json_end_array(json);
}

void show_blockers(struct html_report *report, const struct blocker *blockers, size_t count)
{
    AUTO(map) marked = {0};

    html_add_table(report, "Blockers", TONE_BAD, CELLS("Pod", "Node", "Reason", "Detail", "Remedy"));
    for (const struct blocker *blocker = blockers; count-- > 0; blocker++) {
        html_add_row(report,
                     CELLS(blocker->pod ? object_name(blocker->pod) : NULL, blocker->node,
                           blocker_names[blocker->reason], blocker_detail(blocker), blocker_remedy(blocker)));
        html_add_step(report, blocker_remedy(blocker),
                      blocker->pod ? object_name(blocker->pod) : blocker->node, blocker_detail(blocker));
        if (map_add(&marked, blocker->node, NULL, 1) == 1)
            html_mark_node(report, blocker->node, TONE_BAD, "blocked");
    }
}

enum tone plan_tone(size_t blocker_count, const struct map *unknown)
{
    return blocker_count > 0 ? TONE_BAD : unknown->count > 0 ? TONE_WARNING : TONE_GOOD;
}

void show_next_step(struct html_report *report, const char *command, size_t blocker_count,
                    const struct map *unknown)
{
    if (unknown->count > 0)
        html_add_step(report, atom_format("plan again with what is not known: %s", values_text(unknown)),
                      NULL, NULL);
    else if (blocker_count == 0)
        html_add_step(report,
                      atom_format("to carry it out, run this %s on the live cluster without --plan", command),
                      NULL, "It plans again first, and changes nothing if anything blocks by then.");
}

void print_refusal(const char *what, const struct blocker *blockers, size_t count)
{
    print_failure("cannot %s, so nothing has been changed:", what);
    for (const struct blocker *blocker = blockers; count-- > 0; blocker++) {
        print_aside("  %s: %s", subject_of(blocker), blocker_names[blocker->reason]);
        print_aside("    %s", blocker_detail(blocker));
        print_aside("    Remedy: %s", blocker_remedy(blocker));
    }
}
