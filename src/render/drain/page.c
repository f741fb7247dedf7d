#include "render/drain/page.h"

#include "render/blockers.h"
#include "render/drain/words.h"
#include "render/stoppages.h"

void show_drain(const struct setting *setting, const struct drain *drain, atom_list nodes)
{
    AUTO(html_report) report = {0};
    AUTO(map) arrivals = {0};

    html_add_cluster(&report, drain->cluster);
    EACH (name, nodes)
        html_mark_node(&report, name, TONE_NOTE, "draining");
    show_blockers(&report, drain->blockers.items, drain->blockers.count);
    show_stoppages(&report, &drain->stoppages);
    html_add_table(&report, "Moves", TONE_GOOD, CELLS("Wave", "Pod", "From", "To", "Note"));
    VEC_EACH (move, drain->moves) {
        html_add_row(&report, CELLS(number_text(move->wave).text, object_name(move->pod),
                                    move->pod->node_name, destination_of(move), note_on_move(move)));
        if (move_destination(move))
            map_add(&arrivals, move_destination(move), NULL, 1);
    }
    MAP_EACH (entry, arrivals) {
        size_t count = (size_t)map_count_of(&arrivals, entry->first, NULL);
        html_mark_node(&report, entry->first, TONE_GOOD, atom_format("+%zu pod%s", count, plural(count)));
    }
    html_add_table(&report, "Not evicted", TONE_NOTE, CELLS("Pod", "Why"));
    VEC_EACH (pod, drain->skipped)
        html_add_row(&report, CELLS(object_name(*pod), why_skipped(*pod)));
    VEC_EACH (pod, drain->leaving)
        html_add_row(&report, CELLS(object_name(*pod), "terminating already"));
    html_print(&report, "berth drain", drain_headline(drain, nodes), &setting->warnings);
}
