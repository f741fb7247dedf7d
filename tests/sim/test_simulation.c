/* BERTH_SEED=N replays one seed with its trace. BERTH_SEEDS=FIRST-LAST runs others than the usual few. */
#include "fixture.h"
#include "simulation/simulation.h"

#include <inttypes.h>

#define USUAL_SEEDS "1-10"

TEST(every_seed_keeps_the_invariants)
{
    const char *seeds = getenv("BERTH_SEED") ? getenv("BERTH_SEED") : getenv("BERTH_SEEDS");
    char *dash;
    uint64_t first = strtoull(seeds ? seeds : USUAL_SEEDS, &dash, 10),
             last = *dash ? strtoull(dash + 1, NULL, 10) : first;
    struct simulation_result sum = {0};
    int failures = 0;

    for (uint64_t seed = first; seed <= last; seed++) {
        print_message("BERTH_SEED=%" PRIu64 " ", seed); /* first, in case it crashes */

        struct simulation_result result = simulate_seed(seed);
        print_message("%016" PRIx64 " %s%s\n", result.digest,
                      result.passed ? "ok" : "FAILED: ", result.passed ? "" : result.failure.text);
        failures += !result.passed;
        sum.drains_done += result.drains_done;
        sum.rolls_done += result.rolls_done;
        sum.machines_added += result.machines_added;
        sum.machines_deleted += result.machines_deleted;
        sum.surges += result.surges;
        sum.gang_pods_bound += result.gang_pods_bound;
        sum.pods_rebalanced += result.pods_rebalanced;
        sum.swaps_done += result.swaps_done;
        sum.holds_kept += result.holds_kept;
    }
    print_message("%d drains and %d rolls succeeded, with %d surges and %d holds kept; %d machines came and "
                  "%d went; %d pods of gangs were bound, and %d pods rebalanced; %d swaps were made\n",
                  sum.drains_done, sum.rolls_done, sum.surges, sum.holds_kept, sum.machines_added,
                  sum.machines_deleted, sum.gang_pods_bound, sum.pods_rebalanced, sum.swaps_done);
    assert_int_equal(failures, 0);
    if (!seeds) /* doing nothing would keep the invariants too */
        assert_true(sum.drains_done && sum.rolls_done && sum.surges && sum.holds_kept && sum.machines_added &&
                    sum.gang_pods_bound && sum.pods_rebalanced && sum.swaps_done && sum.machines_deleted);
}

TEST(a_seed_gives_the_same_trace_each_time)
{
    if (getenv("BERTH_SEED") || getenv("BERTH_SEEDS"))
        skip();

    uint64_t digest = simulate_seed(1).digest;
    assert_int_not_equal(simulate_seed(2).digest, digest);
    assert_int_equal(simulate_seed(1).digest, digest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_seed_keeps_the_invariants),
        cmocka_unit_test(a_seed_gives_the_same_trace_each_time),
    };

    return RUN_TESTS(tests);
}
