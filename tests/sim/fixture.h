/* fixture.h: cmocka tests that each get a new world. A breach of an invariant fails them.
 *
 *     WORLD_TEST(a_pod_is_bound)
 *     {
 *         add_nodes(world, 1, 1000);
 *         add_app(world, (struct app){"web", .replicas = 1, .millicpu = 500});
 *         start_scheduler(world);
 *         WAIT_FOR(count_serving(world, "web") == 1, 10 * SECOND_MS);
 *     }
 */
#pragma once
#include "apps.h"
#include "programs/maintenance.h"
#include "support/unit.h"
#include "trace.h"

#define WORLD_TEST(name)                                                                                     \
    static void name##_in(struct world *world);                                                              \
    static void name(void **state)                                                                           \
    {                                                                                                        \
        name##_in(*state);                                                                                   \
    }                                                                                                        \
    static void name##_in(struct world *world)

#define IN_A_WORLD(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)

/* Each lets time pass in `world`, and looks at the condition after every turn. */
#define WAIT_FOR(condition, within_ms)                                                                       \
    for (int64_t limit_ms = world_now_ms(world) + (within_ms); !(condition);)                                \
        if (!fixture_step(world, limit_ms))                                                                  \
    fail_msg("not within %s: %s", #within_ms, #condition)
#define HOLDS_FOR(condition, duration_ms)                                                                    \
    for (int64_t limit_ms = world_now_ms(world) + (duration_ms); fixture_step(world, limit_ms);)             \
        if (!(condition))                                                                                    \
    fail_msg("not for %s: %s", #duration_ms, #condition)

void pass_time(struct world *world, int64_t duration_ms);

int fixture_set_up(void **state);
int fixture_tear_down(void **state);
bool fixture_step(struct world *world, int64_t limit_ms);

/* BERTH_TEST, a pattern with `*`, chooses among them. */
#define RUN_TESTS(tests)                                                                                     \
    (cmocka_set_test_filter(getenv("BERTH_TEST")), cmocka_run_group_tests(tests, NULL, NULL))

/* Waits for a drain or a roll to end, and reaps it. The first must succeed; the second must fail, saying
 * `part`. */
void await_success(struct instance *instance, int64_t within_ms);
enum error_code await_failure(struct instance *instance, int64_t within_ms, const char *part);
