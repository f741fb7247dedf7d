#include "plan/rebalance/rebalance.h"

#include "engine/holds.h"
#include "plan/drain/drain.h"
#include "plan/rebalance/mend.h"
#include "plan/rebalance/relief.h"
#include "plan/rebalance/room.h"
#include "plan/rebalance/waves.h"

enum { MOST_PASSES = 10 };

/* The room that others hold stays taken. An earlier rebalance's is planned anew. */
static void seal_holds(struct cluster *cluster)
{
    struct pointers own = {0};

    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        const struct node *node = entry->value;

        if (node->holds && node->holds->owner == HOLD_FOR_REBALANCE)
            pointers_add(&own, node->meta->name);
    }
    holds_seal(cluster, pointers_to_list(&own), false);
}

/* Returns whether it placed any pod. If not, what it has given up on is final. */
static bool run_pass(struct rebalancing *planner, const struct families *families,
                     const struct pointers *waiting)
{
    size_t placed_before = planner->plan.moves.count + planner->newcomers.count;

    planner->plan.unmended.count = 0;
    map_free(&planner->reported);
    for (enum rebalance_goal goal = 0; goal < GOAL_COUNT; goal++) {
        EACH (mandate, planner->options->policy->mandates) {
            if (mandate->goal == goal && goal == GOAL_ROOM)
                make_room(planner, waiting, mandate);
            else if (mandate->goal == goal && goal == GOAL_RELIEF)
                relieve_nodes(planner, mandate);
            else if (mandate->goal == goal)
                mend(planner, families, mandate);
        }
    }
    return planner->plan.moves.count + planner->newcomers.count > placed_before;
}

struct rebalance rebalance_plan(struct setting *setting, const struct rebalance_options *options)
{
    AUTO(pointers) waiting = {0};

    EACH (warning, options->policy->warnings)
        warnings_add(&setting->warnings, "%s", warning);
    drain_anticipate(setting->cluster, NULL, setting->now_s);
    seal_holds(setting->cluster);

    AUTO(rebalancing) planner = rebalancing_begin(setting, options);
    AUTO(families) families = families_find(&planner);

    admit_pending(&planner, &waiting);
    /* One move can make way for another, so that only a pass without any shows that a second run has none. */
    for (int pass = 1; run_pass(&planner, &families, &waiting) && !rebalancing_has_enough(&planner); pass++) {
        if (pass == MOST_PASSES)
            planner.work_left = 0;
    }
    rebalance_arrange_waves(&planner.plan, options->wave_size);
    if (planner.plan.stopped)
        warnings_add(&setting->warnings,
                     "the search stopped at its limit, so another run may find more moves");
    VEC_EACH (text, planner.guesses.texts)
        warnings_add(&setting->warnings, "%s", (atom)*text);
    planner.plan.stopped |= rebalancing_has_enough(&planner);
    return planner.plan;
}

void rebalance_free(struct rebalance *plan)
{
    VEC_FREE(plan->moves);
    VEC_FREE(plan->arrivals);
    VEC_FREE(plan->unmended);
}

void rebalance_list_holds(const struct cluster *cluster, const struct rebalance *plan, struct map *holds)
{
    AUTO(map) counts = {0};
    AUTO(map) sources = {0}; /* by beneficiary: the node whose list has its holds */

    VEC_EACH (move, plan->moves) {
        if (move->wave > 1)
            break;
        map_add(&counts, move->pod->node_name, hold_for_pod(cluster, move->replacement), 1);
        map_put(&sources, move->beneficiary, NULL, move->pod->node_name);
    }
    VEC_EACH (arrival, plan->arrivals) {
        atom source = map_get(&sources, arrival->beneficiary, NULL);

        if (source && counts.count < HOLD_LIMIT)
            map_add(&counts, source, hold_for_pod(cluster, arrival->pod), 1);
    }
    holds_from_counts(cluster, &counts, holds);
}
