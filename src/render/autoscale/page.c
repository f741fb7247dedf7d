#include "render/autoscale/page.h"

#include "plan/scale_forecast.h"
#include "render/autoscale/words.h"
#include "render/explain/explain.h"
#include "wording/scale.h"

#include <math.h>

enum { WASTES_ADVISED = 3 };

static atom price_text(double price)
{
    return price > 0 ? money_text(price) : NULL;
}

static void add_bill(struct html_report *report, const struct bill *bill)
{
    double change = bill->after - bill->before;

    if (!bill->known)
        return;
    if (fabs(change) > bill->before * 1e-9)
        html_say(report, change < 0 ? TONE_GOOD : TONE_NOTE,
                 atom_format("It %s %s a month%s.", change < 0 ? "saves" : "adds",
                             money_text(fabs(change) * MONTH_HOURS),
                             bill->before > 0 ? atom_format(", or %.1f%%", 100 * fabs(change) / bill->before)
                                              : ""));
    if (bill->unpriced > 0)
        html_say(
            report, TONE_NOTE,
            atom_format("The costs leave out %s without a price.", counted((size_t)bill->unpriced, "node")));
    html_add_figure(report, "Cost an hour", money_text(bill->before), money_text(bill->after));
    html_add_figure(report, "Cost a month", money_text(bill->before * MONTH_HOURS),
                    money_text(bill->after * MONTH_HOURS));
}

static void add_unhelped(struct html_report *report, const struct scale_plan *plan)
{
    AUTO(map) worded = {0};

    html_add_table(report, "Cannot be helped", TONE_BAD, CELLS("Pod", "Why"));
    VEC_EACH (need, plan->needs) {
        if (need->group)
            continue;
        atom why = scale_need_message(plan, need, &worded);
        html_add_row(report, CELLS(object_name(need->pod), why));
        html_add_step(report, "change the pod, or let a group that suits it grow", object_name(need->pod),
                      why);
    }
}

static void add_fleet(struct html_report *report, const struct scale_plan *plan)
{
    struct loss {
        int32_t nodes;
        double cost;
    } *losses = xcalloc(plan->groups.count + 1, sizeof *losses);

    VEC_EACH (verdict, plan->verdicts) {
        struct loss *loss = &losses[verdict->group - plan->groups.items];
        loss->nodes += !verdict->kept;
        loss->cost += verdict->kept ? 0 : verdict->price;
    }
    html_add_table(
        report, plan->bill.known ? "Fleet, with costs for an hour" : "Fleet", TONE_NOTE,
        CELLS("Group", "Nodes now", "Nodes after", "Price", "Cost now", "Cost after", "Why it grows"));
    VEC_EACH (group, plan->groups) {
        const struct loss *loss = &losses[group - plan->groups.items];
        double after = MAX(group->cost + group->price * group->increase - loss->cost, 0);
        bool priced = group->price > 0 || group->cost > 0;
        html_add_row(report, CELLS(group->group->name, number_text(group->group->target).text,
                                   number_text(group->group->target + group->increase - loss->nodes).text,
                                   price_text(group->price), priced ? money_text(group->cost) : NULL,
                                   priced ? money_text(after > 1e-9 ? after : 0) : NULL,
                                   group->increase > 0 ? reason_to_grow(plan, group) : NULL));
    }
    free(losses);
}

static void add_swaps(struct html_report *report, const struct scale_plan *plan)
{
    html_add_ranking(report, "Swaps, in order", TONE_GOOD,
                     CELLS("Swap", "Add", "Remove", "Pods moved", "Saves an hour"));
    VEC_EACH (swap, plan->swaps)
        html_add_row(report, CELLS(number_text(swap - plan->swaps.items + 1).text, html_list(swap->new_nodes),
                                   html_list(swap->old_nodes), number_text((int64_t)swap->pod_count).text,
                                   price_text(swap->old_price - swap->new_price)));
}

static void add_changes(struct html_report *report, const struct scale_plan *plan)
{
    html_add_table(report, "Pending pods that get a node", TONE_GOOD, CELLS("Node", "Pod"));
    VEC_EACH (need, plan->needs) {
        if (need->group)
            html_add_row(report, CELLS(need->node, object_name(need->pod)));
    }
    html_add_table(report, "Nodes to remove", TONE_WARNING, CELLS("Node", "Group", "Price", "Why"));
    VEC_EACH (verdict, plan->verdicts) {
        if (!verdict->kept)
            html_add_row(report, CELLS(verdict->node->meta->name, verdict->group->group->name,
                                       price_text(verdict->price), reason_to_go(verdict)));
    }
    html_add_table(report, "Moves", TONE_GOOD, CELLS("Pod", "From", "To"));
    VEC_EACH (move, plan->moves)
        html_add_row(report, CELLS(object_name(move->pod), move->pod->node_name,
                                   move->to ? move->to : "not replaced"));
    html_add_table(report, "Provisioning requests", TONE_NOTE, CELLS("Request", "State"));
    VEC_EACH (verdict, plan->requests)
        html_add_row(report, CELLS(object_name(verdict->request), scale_request_message(plan, verdict)));
    html_add_table(report, "Capacity buffers", TONE_NOTE, CELLS("Buffer", "State"));
    VEC_EACH (verdict, plan->buffers)
        html_add_row(report, CELLS(object_name(verdict->buffer), scale_buffer_message(verdict)));
}

/* Whether the operator, and not the shape of the pods, decides that the node stays. */
static bool can_be_freed(const struct scale_verdict *verdict)
{
    return verdict->kept == KEEP_BLOCKED || verdict->kept == KEEP_DISABLED ||
           verdict->kept == KEEP_GROUP_MINIMUM || verdict->kept == KEEP_TOTAL_MINIMUM;
}

static void add_kept(struct html_report *report, const struct scale_plan *plan)
{
    AUTO(pointers) kept = kept_by_idle_cost(plan);
    size_t advised = 0;

    html_add_ranking(report, plan->bill.known ? "What keeps each node, by idle cost" : "What keeps each node",
                     TONE_NOTE, CELLS("Node", "Group", "Price", "Idle an hour", "Why it stays"));
    VEC_EACH (item, kept) {
        const struct scale_verdict *verdict = *item;
        atom name = verdict->node->meta->name, why = scale_verdict_detail(verdict);
        html_add_row(report, CELLS(name, verdict->group->group->name, price_text(verdict->price),
                                   verdict->price > 0 ? money_text(verdict->idle_cost) : NULL, why));
        if (verdict->idle_cost > 0 && can_be_freed(verdict) && advised++ < WASTES_ADVISED)
            html_add_step(report,
                          atom_format("see whether %s has to stay: its idle room costs %s a month", name,
                                      money_text(verdict->idle_cost * MONTH_HOURS)),
                          NULL, why);
    }
}

static bool changes_anything(const struct scale_plan *plan)
{
    VEC_EACH (verdict, plan->verdicts) {
        if (!verdict->kept)
            return true;
    }
    return plan->purchases.count > 0;
}

void show_scale_plan(struct html_report *report, struct setting *setting, const struct scale_plan *plan)
{
    html_say(report,
             !scale_plan_helps_all(plan)               ? TONE_BAD
             : plan->halted || plan->groups.count == 0 ? TONE_WARNING
                                                       : TONE_GOOD,
             scale_headline(plan));
    add_bill(report, &plan->bill);
    add_unhelped(report, plan);
    if (changes_anything(plan))
        html_add_step(report, "to carry it out, run this autoscaler on the live cluster without --plan", NULL,
                      "It decides again each time, and waits for the timers that a plan ignores.");
    add_fleet(report, plan);
    add_swaps(report, plan);
    add_changes(report, plan);
    add_kept(report, plan);
    html_add_outcome(report, setting->cluster);
    html_explain_pending(report, setting);
    html_print(report, "berth autoscale", PAGE_PLAN, &setting->warnings);
}
