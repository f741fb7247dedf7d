#include "render/drain/page.h"

#include "render/blockers.h"
#include "render/drain/words.h"
#include "render/explain/explain.h"
#include "render/stoppages.h"

static void add_moves(struct html_report *report, const struct drain *drain)
{
    html_add_table(report, "Moves", TONE_GOOD, CELLS("Wave", "Pod", "From", "To", "Note"));
    VEC_EACH (move, drain->moves)
        html_add_row(report, CELLS(number_text(move->wave).text, object_name(move->pod), move->pod->node_name,
                                   destination_of(move), note_on_move(move)));
}

static void add_unevicted(struct html_report *report, const struct drain *drain)
{
    html_add_table(report, "Not evicted", TONE_NOTE, CELLS("Pod", "Node", "Why"));
    VEC_EACH (item, drain->skipped) {
        const struct pod *pod = *item;
        html_add_row(report, CELLS(object_name(pod), pod->node_name, why_skipped(pod)));
    }
    VEC_EACH (item, drain->leaving) {
        const struct pod *pod = *item;
        html_add_row(report, CELLS(object_name(pod), pod->node_name, "terminating already"));
    }
}

void show_drain(struct html_report *report, struct setting *setting, const struct drain *drain,
                atom_list nodes)
{
    html_say(report, plan_tone(drain->blockers.count, &drain->unknown), drain_headline(drain, nodes));
    EACH (name, nodes)
        html_mark_node(report, name, TONE_NOTE, "to drain");
    show_blockers(report, drain->blockers.items, drain->blockers.count);
    show_next_step(report, "drain", drain->blockers.count, &drain->unknown);
    show_stoppages(report, &drain->stoppages);
    add_moves(report, drain);
    add_unevicted(report, drain);
    html_add_outcome(report, drain->cluster);
    html_explain_pending(report, setting);
    html_print(report, "berth drain", PAGE_PLAN, &setting->warnings);
}
