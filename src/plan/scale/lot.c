#include "plan/scale/lot.h"

#include "engine/gang/gang.h"

struct lot *lot_new(struct scale_planner *planner, atom title, int64_t rank, int64_t created_s)
{
    struct lot *lot = arena_alloc(&planner->arena, sizeof *lot);

    *lot = (struct lot){.title = title, .rank = rank, .created_s = created_s, .may_buy = true};
    VEC_PUSH(planner->lots, lot);
    return lot;
}

struct demand *lot_add(struct scale_planner *planner, struct lot *lot, const struct pod *pod)
{
    struct demand *demand = demand_add(planner, &lot->members, pod);

    demand->lot = lot;
    return demand;
}

const struct demand *lot_leader(const struct lot *lot)
{
    const struct demand *demand = lot->members.items;

    while (demand->extra)
        demand++;
    return demand;
}

/* Members are packed, as those that nodes are bought for are, or the next lot would find less room than was
 * bought for it. */
static bool place_among(struct scale_planner *planner, struct lot *lot, struct bitset among)
{
    const struct demand *leader = lot_leader(lot);
    const struct profile packing = gang_packing_profile(leader->profile, leader->pod);
    AUTO(gang_plan) plan =
        gang_decide(planner->cluster, &packing, leader->pod, (struct decision_options){.among = &among},
                    false, planner->request->random);
    AUTO(map) by_name = {0};

    lot->note = plan.message;
    if (plan.result != GANG_FITS)
        return false;
    VEC_EACH (demand, lot->members)
        map_put(&by_name, demand->pod->meta->name, NULL, demand);
    VEC_EACH (placement, plan.placements)
        demand_commit(planner, map_get(&by_name, placement->pod->meta->name, NULL), placement->host);
    return true;
}

/* Ready nodes first, then those that were bought for it, so that each decision finds what the last one did.
 */
static bool place_minimum(struct scale_planner *planner, struct lot *lot)
{
    AUTO(arena) arena = {0};
    AUTO(map) meant = {0};
    struct bitset among = bitset_copy(&arena, planner->cluster->nodes.present);

    VEC_EACH (demand, lot->members) {
        const struct meta *meta = demand->pod->meta;
        map_add(&meant, kept_map_get(&planner->request->history->meant_for, meta->namespace, meta->name),
                NULL, 1);
    }
    demand_narrow(planner, lot_leader(lot), among);
    VEC_EACH (node, planner->imagined)
        bitset_set(among, node->host->slot, false);
    if (place_among(planner, lot, among))
        return true;
    for (int wants_meant = 1; wants_meant >= 0; wants_meant--) {
        bool widened = false;
        VEC_EACH (node, planner->imagined) {
            if ((map_count_of(&meant, node->supply->plan->group->id, NULL) > 0) == wants_meant) {
                bitset_set(among, node->host->slot, true);
                widened = true;
            }
        }
        if (widened && place_among(planner, lot, among))
            return true;
    }
    return false;
}

bool lot_place(struct scale_planner *planner, struct lot *lot)
{
    if (lot->placed || !(lot->placed = place_minimum(planner, lot)))
        return lot->placed;
    for (size_t i = lot->members.count; i-- > 0;) {
        struct demand *demand = &lot->members.items[i];
        /* The gang starts without an extra that finds no room, since only their sum is asked for. */
        if (!demand->node_name && !demand_place_anywhere(planner, demand) && demand->extra)
            VEC_SWAP_OUT(lot->members, i);
    }
    return true;
}

static int compare_lots(const void *a, const void *b)
{
    const struct lot *first = *(struct lot *const *)a, *second = *(struct lot *const *)b;
    int order = COMPARE(second->rank, first->rank);

    order = order ? order : COMPARE(first->created_s, second->created_s);
    return order ? order : atom_compare(first->title, second->title);
}

/* Single demands are always sorted by priority first. */
void lots_take_turns(struct scale_planner *planner, int64_t last_rank,
                     void (*singles)(struct scale_planner *planner),
                     void (*whole)(struct scale_planner *planner, struct lot *lot))
{
    const struct demands all = planner->demands;
    size_t served = 0;

    VEC_SORT(planner->lots, compare_lots);
    VEC_EACH (item, planner->lots) {
        struct lot *lot = *item;
        size_t ahead = served;

        if (lot->rank < last_rank)
            break;
        while (ahead < all.count && all.items[ahead].pod->shape->priority > lot->rank)
            ahead++;
        if (ahead > served) {
            planner->demands.count = served = ahead;
            singles(planner);
        }
        planner->demands = lot->members;
        whole(planner, lot);
        planner->demands = all;
    }
    if (served < all.count || planner->interdependent)
        singles(planner);
}

void lots_dissolve(struct scale_planner *planner)
{
    VEC_EACH (lot, planner->lots) {
        VEC_EACH (demand, (*lot)->members)
            VEC_PUSH(planner->demands, *demand);
        VEC_FREE((*lot)->members);
    }
}
