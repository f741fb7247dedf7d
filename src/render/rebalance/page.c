#include "render/rebalance/page.h"

#include "render/explain/explain.h"
#include "render/rebalance/words.h"

static void add_unmended(struct html_report *report, const struct rebalance *plan)
{
    html_add_table(report, "Not mended", TONE_BAD, CELLS("Object", "Reason", "One of its pods", "Why"));
    VEC_EACH (left, plan->unmended) {
        html_add_row(report, CELLS(left->object, goal_reason(left->goal),
                                   left->pod ? object_name(left->pod) : NULL, left->detail));
        html_add_step(report,
                      left->goal == GOAL_ROOM
                          ? "choose a pending pod to see what would make it fit"
                          : "change the rule, add nodes that meet it, or let the pods move",
                      left->object, left->detail);
    }
}

static void add_moves(struct html_report *report, const struct rebalance *plan)
{
    html_add_table(report, "Moves", TONE_GOOD, CELLS("Wave", "Pod", "From", "To", "Reason", "Why"));
    VEC_EACH (move, plan->moves)
        html_add_row(report,
                     CELLS(number_text(move->wave).text, object_name(move->pod), move->pod->node_name,
                           move->replacement->node_name, goal_reason(move->goal), why_it_moves(move)));
    html_add_table(report, "Pending pods that then fit", TONE_GOOD, CELLS("After wave", "Pod", "Node"));
    VEC_EACH (arrival, plan->arrivals)
        html_add_row(report, CELLS(number_text(arrival->wave).text, object_name(arrival->pod),
                                   arrival->pod->node_name));
}

void show_rebalance(struct html_report *report, struct setting *setting, const struct rebalance *plan)
{
    enum tone otherwise = plan->stopped ? TONE_WARNING : TONE_GOOD;

    html_say(report, plan->unmended.count > 0 ? TONE_BAD : otherwise, rebalance_headline(plan));
    if (plan->moves.count > 0)
        html_add_step(report, "to make the moves, run this rebalance on the live cluster without --plan",
                      NULL, NULL);
    add_unmended(report, plan);
    add_moves(report, plan);
    html_add_outcome(report, setting->cluster);
    html_explain_pending(report, setting);
    html_print(report, "berth rebalance", PAGE_PLAN, &setting->warnings);
}
