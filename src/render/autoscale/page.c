#include "render/autoscale/page.h"

#include "render/autoscale/words.h"
#include "render/terminal.h"
#include "wording/scale.h"

static void add_changes(struct html_report *report, const struct scale_plan *plan)
{
    html_add_table(report, "Scale up", TONE_GOOD, CELLS("Group", "From", "To", "Why"));
    VEC_EACH (group, plan->groups) {
        if (group->increase > 0)
            html_add_row(report, CELLS(group->group->name, number_text(group->group->target).text,
                                       number_text(group->group->target + group->increase).text,
                                       reason_to_grow(plan, group)));
    }
    html_add_table(report, "Scale down", TONE_WARNING, CELLS("Node", "Group", "Why"));
    VEC_EACH (verdict, plan->verdicts) {
        if (verdict->kept)
            continue;
        html_add_row(report,
                     CELLS(verdict->node->meta->name, verdict->group->group->name, reason_to_go(verdict)));
        html_mark_node(report, verdict->node->meta->name, TONE_WARNING, "to remove");
    }
    VEC_EACH (purchase, plan->purchases)
        html_mark_node(report, purchase->node->meta->name, TONE_GOOD, "new");
}

void show_scale_plan(const struct scale_plan *plan, const struct setting *setting, struct html_report *nodes)
{
    AUTO(map) worded = {0};

    html_add_table(nodes, "Cannot be helped", TONE_BAD, CELLS("Pod", "Why"));
    VEC_EACH (need, plan->needs) {
        if (!need->group)
            html_add_row(nodes, CELLS(object_name(need->pod), scale_need_message(plan, need, &worded)));
    }
    add_changes(nodes, plan);
    html_add_table(nodes, "Provisioning requests", TONE_NOTE, CELLS("Request", "State"));
    VEC_EACH (verdict, plan->requests)
        html_add_row(nodes, CELLS(object_name(verdict->request), scale_request_message(plan, verdict)));
    html_add_table(nodes, "Kept", TONE_NOTE, CELLS("Node", "Group", "Why"));
    VEC_EACH (verdict, plan->verdicts) {
        if (verdict->kept)
            html_add_row(nodes, CELLS(verdict->node->meta->name, verdict->group->group->name,
                                      scale_verdict_detail(verdict)));
    }
    html_print(nodes, "berth autoscale", scale_headline(plan), &setting->warnings);
}
