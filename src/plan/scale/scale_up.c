#include "plan/scale/scale_up.h"

#include "plan/scale/cheapest.h"
#include "plan/scale/consignments.h"
#include "plan/scale/lot_purchase.h"
#include "plan/scale/packing.h"
#include "plan/scale/survey.h"

static void add_upcoming_nodes(struct scale_planner *planner, struct supply *supply)
{
    const struct group_plan *plan = supply->plan;

    if (!plan->template)
        return;
    VEC_EACH (member, plan->group->members) {
        if (member->node && scale_member_state(planner, plan->group, member) == NODE_BOOTING)
            supply_imagine_ready(planner, supply, member->node);
    }
    /* An absurd target costs no more than the pods that could use it. */
    int32_t absent = plan->upcoming - plan->counts.booting;
    for (int32_t i = 0; i < absent; i++) {
        if ((size_t)i <= planner->demand_count)
            supply_add_node(planner, supply, true);
        else
            scale_count_node(planner, plan->template->node, plan->template->slices, 1);
    }
}

static void reach_minimum(struct scale_planner *planner, struct supply *supply)
{
    const struct node_group *group = supply->plan->group;

    while (group->target + supply->bought < group->min_size && !supply_ceiling(planner, supply))
        supply_add_node(planner, supply, false);
}

/* Members beyond the minimum then go one by one. */
static void serve_lot(struct scale_planner *planner, struct lot *lot)
{
    if (!lot_place(planner, lot) && lot->may_buy && !planner->plan->halted)
        lot_buy(planner, lot);
    planner->demands = lot->members;
    if (lot->placed && lot->may_buy)
        packing_buy(planner);
    VEC_EACH (demand, planner->demands) {
        if (lot->takes_any_room && !demand->node_name)
            demand_place_anywhere(planner, demand);
    }
}

void scale_up(struct scale_planner *planner)
{
    bool by_price = scale_buys_by_price(planner->options);

    demands_sort_for_packing(planner);
    VEC_EACH (supply, planner->supplies)
        add_upcoming_nodes(planner, supply);
    VEC_EACH (supply, planner->supplies) {
        if (planner->options->enforce_min_size && !planner->plan->halted)
            reach_minimum(planner, supply);
    }
    lots_take_turns(planner, RANK_LAST, by_price ? cheapest_buy : packing_buy, serve_lot);
    if (by_price)
        consignments_list(planner);
    lots_dissolve(planner);
    VEC_EACH (supply, planner->supplies)
        supply->plan->increase = supply->bought;
}
