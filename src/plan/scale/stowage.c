#include "plan/scale/stowage.h"

#include "plan/hold_keeping.h"
#include "plan/scale/axes.h"
#include "plan/scale/exclusions.h"
#include "plan/scale/reach.h"

/* The problem, and the cargo that each of its piles stands for. */
struct translation {
    struct pack_problem problem;
    struct axes axes;
    VEC(struct pointers) members;
};

static void translation_free(struct translation *translation)
{
    pack_problem_free(&translation->problem);
    VEC_EACH (members, translation->members)
        pointers_free(members);
    VEC_FREE(translation->members);
}

bool stowage_may_buy(const struct scale_planner *planner, const struct supply *supply)
{
    return supply->plan->price > 0 && !supply->last_resort && !supply_ceiling(planner, supply);
}

bool stowage_can_steer(const struct scale_planner *planner, const struct pod *pod)
{
    return holds_steer(planner->request->holds_kept, planner->options->config, pod);
}

void stowage_offer(struct stowage *stowage, struct supply *supply)
{
    VEC_PUSH(stowage->places,
             (struct place){.tenure = TENURE_FOR_SALE, .supply = supply, .price = supply->plan->price});
}

static void pile_up(const struct stowage *stowage, struct translation *translation)
{
    struct pack_problem *problem = &translation->problem;
    AUTO(map) numbers = {0};
    AUTO(pointers) samples = {0};

    VEC_EACH (cargo, stowage->cargo) {
        const void *home = cargo->home == PACK_NONE ? NULL : &stowage->places.items[cargo->home];
        intptr_t number = map_count_of(&numbers, cargo->kind, home);

        if (number == 0) {
            number = map_add(&numbers, cargo->kind, home, (intptr_t)problem->piles.count + 1);
            VEC_PUSH(problem->piles, (struct pile){.size = axes_size(&translation->axes, cargo->arrival),
                                                   .sites = cargo->places,
                                                   .home = cargo->home});
            VEC_PUSH(translation->members, (struct pointers){0});
            pointers_add(&samples, cargo->arrival);
        }
        problem->piles.items[number - 1].count++;
        pointers_add(&translation->members.items[number - 1], cargo);
    }
    exclusions_tag(stowage->planner->cluster, stowage->planner->options, &samples, problem->piles.items);
}

static struct site site_of(const struct stowage *stowage, const struct axes *axes, const struct place *place)
{
    struct site site = {.tenure = place->tenure,
                        .price = place->price,
                        .family = place->supply ? (int32_t)place->supply->index : PACK_NONE};

    if (place->tenure == TENURE_FOR_SALE) {
        site.room = axes_new_room(axes, place->supply);
        site.stock = supply_headroom(stowage->planner, place->supply);
    } else {
        site.room = axes_free_room(axes, stowage->planner->cluster, place->host);
    }
    for (size_t d = 0; d < axes->count; d++)
        site.room.of[d] *= 1 - stowage->slack;
    return site;
}

static void translate(const struct stowage *stowage, struct translation *translation)
{
    struct pack_problem *problem = &translation->problem;

    VEC_EACH (cargo, stowage->cargo)
        axes_cover(&translation->axes, cargo->arrival);
    *problem =
        (struct pack_problem){.dimensions = translation->axes.count,
                              .most_bought = MIN(scale_headroom(stowage->planner),
                                                 stowage->most_bought ? stowage->most_bought : INT64_MAX),
                              .work_limit = stowage->work_limit};
    problem->limit_lasts =
        problem->most_bought == stowage->planner->options->max_nodes - stowage->planner->node_total;
    VEC_EACH (supply, stowage->planner->supplies)
        VEC_PUSH(problem->families,
                 (struct family){.size = supply->plan->group->target + supply->bought,
                                 .spare = stowage->spare ? stowage->spare[supply->index] : 0});
    VEC_EACH (place, stowage->places)
        VEC_PUSH(problem->sites, site_of(stowage, &translation->axes, place));
    pile_up(stowage, translation);
}

void stowage_search(struct stowage *stowage)
{
    AUTO(translation) translation = {0};

    VEC_EACH (cargo, stowage->cargo)
        cargo->load = PACK_NONE;
    if (stowage->cargo.count == 0 || stowage->places.count == 0)
        return;
    cargo_find_reach(stowage->planner, &stowage->places, &stowage->cargo, &stowage->arena);
    translate(stowage, &translation);
    ASSERT(translation.problem.piles.items && translation.members.items);

    AUTO(pack_result) result = pack_cheaply(&translation.problem);
    VEC_EACH (pile, translation.problem.piles)
        pile->count = 0; /* now of those that have their load */
    VEC_EACH (bin, result.bins) {
        VEC_EACH (pile, bin->guests) {
            int32_t next = translation.problem.piles.items[*pile].count++;
            ((struct cargo *)translation.members.items[*pile].items[next])->load =
                (int32_t)stowage->loads.count;
        }
        if (bin->guests.count > 0)
            VEC_PUSH(stowage->loads, (struct load){bin->site, stowage->places.items[bin->site].host});
    }
    stowage->work = result.work;
    stowage->planner->plan->cut_short |= result.cut_short;
}

void stowage_free(struct stowage *stowage)
{
    VEC_FREE(stowage->places);
    VEC_FREE(stowage->cargo);
    VEC_FREE(stowage->loads);
    arena_free(&stowage->arena);
}
