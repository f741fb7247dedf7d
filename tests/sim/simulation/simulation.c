#include "simulation/simulation.h"

#include "apps.h"
#include "simulation/aftermath.h"
#include "simulation/mishaps.h"
#include "simulation/random_cluster.h"
#include "trace.h"

#define STORM_MS (5 * MINUTE_MS)
#define LONGEST_CALM_MS (2 * HOUR_MS)
#define SETTLING_MS (200 * SECOND_MS) /* so what the dead have left has lapsed, and every timer has run */

enum { MOST_TURNS_A_SECOND = 20000 };

/* Lets time pass until `until_ms`, or until the cast is finished if that is to be awaited. */
static bool play(struct cast *cast, int64_t until_ms, bool until_finished, struct error *err)
{
    struct world *world = cast->world;
    int64_t second = 0, turns = 0;

    while (world_now_ms(world) < until_ms && !(until_finished && cast_is_finished(cast))) {
        int64_t start_ms = cast_attend(cast);
        int64_t version = store_version(world->store);
        world_step(world, MIN(until_ms, start_ms));

        const struct change *last = store_last_change(world->store);
        if (cast->ambush_odds && last->version > version && last->kind != ATOM("Lease") &&
            one_in(world, cast->ambush_odds))
            ambush_writer(cast, last);
        if (invariants_breach(world->invariants))
            return error_set(err, "%s", invariants_breach(world->invariants));
        turns = second == world_now_ms(world) / SECOND_MS ? turns + 1 : 0;
        second = world_now_ms(world) / SECOND_MS;
        if (turns > MOST_TURNS_A_SECOND)
            return error_set(err, "some loop is spinning");
    }
    return true;
}

static bool play_storm(struct cast *cast, struct error *err)
{
    static const int fault_rates[] = {0, 10, 50, 150};
    struct world *world = cast->world;
    int64_t end_ms = world_now_ms(world) + STORM_MS,
            longest_lull_ms = between(world, 5 * SECOND_MS, MINUTE_MS);

    world->faults.per_mille = fault_rates[between(world, 0, COUNT_OF(fault_rates) - 1)];
    cast->ambush_odds = one_in(world, 2) ? (int)between(world, 5, 40) : 0;
    while (world_now_ms(world) < end_ms) {
        if (!play(cast, world_now_ms(world) + between(world, 1, longest_lull_ms), false, err))
            return false;
        cause_mishap(cast);
    }
    return true;
}

static bool play_until_rest(struct cast *cast, struct error *err)
{
    struct world *world = cast->world;
    int64_t end_ms = world_now_ms(world) + LONGEST_CALM_MS;
    size_t writes;

    do {
        writes = count_writes(world, "autoscaler");
        if (world_now_ms(world) >= end_ms)
            return error_set(err, "the autoscaler never comes to rest");
        if (!play(cast, world_now_ms(world) + SETTLING_MS, false, err))
            return false;
    } while (count_writes(world, "autoscaler") > writes);
    return true;
}

static bool play_calm(struct cast *cast, struct error *err)
{
    struct world *world = cast->world;

    world->faults = (struct faults){0};
    cast->ambush_odds = 0;
    trace("simulation", "the faults stop");
    if (!play(cast, world_now_ms(world) + 40 * SECOND_MS, false, err)) /* what is late arrives */
        return false;
    cast->calm = true;
    for (int64_t end_ms = world_now_ms(world) + LONGEST_CALM_MS; !cast_is_finished(cast);) {
        if (world_now_ms(world) >= end_ms)
            return error_set(err, "a drain, the roll or the rebalance never ends");
        hand_nodes_back(cast);
        if (!play(cast, world_now_ms(world) + MINUTE_MS, true, err))
            return false;
    }
    return play_until_rest(cast, err) && aftermath_is_sound(cast, err);
}

static int count_gains(const struct world *world, const char *kind, const char *path)
{
    int count = 0;

    VEC_EACH (change, *store_history(world->store, kind))
        count += !tree_at(change->before, path) && tree_at(change->after, path);
    return count;
}

static void take_stock(const struct cast *cast, struct simulation_result *result)
{
    VEC_EACH (role, cast->roles) {
        if (!role->maintenance.rebalances)
            *(role->maintenance.command ? &result->rolls_done : &result->drains_done) +=
                role->verdict.succeeded;
    }
    VEC_EACH (change, *store_history(cast->world->store, "Pod"))
        result->pods_rebalanced += strcmp(change->actor, "rebalance") == 0;
    result->machines_added += count_gains(cast->world, "Machine", "metadata.uid");
    result->machines_deleted = count_gains(cast->world, "Machine", "metadata.deletionTimestamp");
    result->surges = count_gains(cast->world, "Deployment", "metadata.labels.berth/surge");
    result->holds_kept = count_gains(cast->world, "Pod", "metadata.annotations.berth/hold-kept");
    VEC_EACH (change, *store_history(cast->world->store, "Pod"))
        result->gang_pods_bound += !node_of(change->before) && node_of(change->after) &&
                                   text_starts_with(name_of(change->after), "gang-");
    EACH (event, store_list(cast->world->store, "Event"))
        result->swaps_done += tree_is(event, "reason", "Swapped");
    result->digest = trace_digest();
}

struct simulation_result simulate_seed(uint64_t seed)
{
    struct world *world = world_new(seed);
    struct simulation_result result = {0};

    fill_at_random(world);
    for (int64_t left = between(world, 0, 3); left > 0; left--)
        add_foreign_mark(world);
    result.machines_added = -(int)list_count(store_list(world->store, "Machine"));

    struct cast cast = cast_at_random(world, STORM_MS / 2);
    result.passed = play_storm(&cast, &result.failure) && play_calm(&cast, &result.failure);
    take_stock(&cast, &result);
    cast_free(&cast);
    world_free(world);
    return result;
}
