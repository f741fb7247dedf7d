#include "fixture.h"
#include "programs/scheduler.h"

static struct instance *drain(struct world *world, const char *nodes)
{
    return start_maintenance(world, (struct maintenance){.nodes = nodes});
}

static void set_up(struct world *world, int node_count)
{
    add_nodes(world, node_count, 1000);
    start_scheduler(world);
}

static bool is_surged(const struct world *world, const char *app)
{
    return replicas_of(world, "Deployment", app) == 2 &&
           tree_at(find(world, "Deployment", app), "metadata.labels.berth/surge");
}

static void assert_not_surged(const struct world *world, const char *app)
{
    assert_int_equal(replicas_of(world, "Deployment", app), 1);
    assert_null(tree_at(find(world, "Deployment", app), "metadata.labels"));
}

WORLD_TEST(a_drain_waits_for_an_hour_if_a_replacement_takes_that_long)
{
    set_up(world, 2);
    add_app(world, (struct app){"web", .replicas = 2, .on = "n1 n1", .pod = STARTS_IN("30m")});

    struct instance *drainer = drain(world, "n1");
    HOLDS_FOR(!has_ended(drainer), HOUR_MS);
    await_success(drainer, MINUTE_MS);
    assert_int_equal(count_serving(world, "web"), 2);
    assert_true(is_node_cordoned(world, "n1"));
    assert_null(node_annotation(world, "n1", "berth/holds"));
    assert_null(node_annotation(world, "n1", "berth/disturbing"));
}

WORLD_TEST(a_blocked_drain_changes_nothing)
{
    set_up(world, 2);
    add_app(world, (struct app){"web", .replicas = 2, .millicpu = 600, .on = "n1 n2"});

    const struct tree *before = find(world, "Node", "n1");
    assert_int_equal(await_failure(drain(world, "n1"), 5 * SECOND_MS, "NoRoom"), ERROR_BLOCKED);
    assert_ptr_equal(find(world, "Node", "n1"), before);
    assert_int_equal(count_serving(world, "web"), 2);
}

WORLD_TEST(a_timeout_names_the_pod_that_will_not_leave)
{
    set_up(world, 2);
    add_app(world, (struct app){"db", "StatefulSet", .replicas = 1, .on = "n1", .pod = STOPS_IN("9h")});

    struct instance *drainer =
        start_maintenance(world, (struct maintenance){"n1", .timeout_ms = 10 * MINUTE_MS});
    HOLDS_FOR(!has_ended(drainer), 10 * MINUTE_MS);
    assert_int_equal(await_failure(drainer, 5 * SECOND_MS, "default/db-0"), ERROR_TIMED_OUT);
    assert_true(is_node_cordoned(world, "n1"));
    assert_null(node_annotation(world, "n1", "berth/holds"));
}

WORLD_TEST(a_drain_that_starts_in_an_outage_waits_for_the_server)
{
    set_up(world, 2);
    add_app(world, (struct app){"web", .replicas = 1, .on = "n1"});
    world->faults.outage = true;

    struct instance *drainer = drain(world, "n1");
    HOLDS_FOR(!has_ended(drainer), 5 * MINUTE_MS);
    world->faults.outage = false;
    await_success(drainer, MINUTE_MS);
}

WORLD_TEST(a_surge_keeps_a_single_replica_up)
{
    set_up(world, 2);
    add_app(world, (struct app){"web", .replicas = 1, .on = "n1", .pod = STARTS_IN("1m")});

    struct instance *drainer = start_maintenance(world, (struct maintenance){"n1", .surge = true});
    HOLDS_FOR(count_serving(world, "web") >= 1, 2 * MINUTE_MS);
    await_success(drainer, 0);
    assert_not_surged(world, "web");
}

WORLD_TEST(an_interruption_ends_a_surge)
{
    set_up(world, 2);
    add_app(world, (struct app){"web", .replicas = 1, .on = "n1", .pod = STARTS_IN("1h")});

    struct instance *drainer = start_maintenance(world, (struct maintenance){"n1", .surge = true});
    WAIT_FOR(count_pods(world, "web", "n2") == 1, 5 * SECOND_MS);
    assert_true(is_surged(world, "web"));
    interrupt(drainer);
    assert_int_equal(await_failure(drainer, 2 * SECOND_MS, "interrupted"), ERROR_INTERRUPTED);
    assert_not_surged(world, "web");
    HOLDS_FOR(count_serving(world, "web") == 1, MINUTE_MS);
}

TEST(a_drain_that_is_killed_after_any_of_its_writes_is_finished_by_the_next)
{
    for (size_t writes = 1;; writes++) {
        struct world *world = world_new(writes);
        set_up(world, 3);
        add_app(world, (struct app){"web", .replicas = 1, .on = "n1"});
        add_app(world, (struct app){"db", "StatefulSet", .replicas = 2, .on = "n1 n1"});

        struct maintenance command = {"n1", .surge = true};
        struct instance *first = start_maintenance(world, command);
        WAIT_FOR(count_writes(world, "drain") >= writes || has_ended(first), 2 * MINUTE_MS);
        bool finished = has_ended(first);
        instance_kill(first);

        struct instance *second = start_maintenance(world, command);
        HOLDS_FOR(count_serving(world, "web") >= 1, MINUTE_MS);
        await_success(second, MINUTE_MS);
        assert_not_surged(world, "web");
        world_free(world);
        if (finished) {
            assert_true(writes > 5);
            return;
        }
    }
}

TEST(two_drains_take_turns_at_one_workload)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct world *world = world_new(seed);
        set_up(world, 3);
        add_app(world, (struct app){"web", .replicas = 2, .on = "n1 n2", .pod = STARTS_IN("20s")});

        struct instance *first = drain(world, "n1"), *second = drain(world, "n2");
        await_success(first, 2 * MINUTE_MS); /* the invariants watch that one replica stays */
        await_success(second, 2 * MINUTE_MS);
        assert_int_equal(count_serving(world, "web"), 2);
        world_free(world);
    }
}

WORLD_TEST(the_last_replica_stays_while_a_refused_one_may_yet_get_a_node)
{
    set_up(world, 2);
    add_app(world, (struct app){"filler", .replicas = 1, .millicpu = 600, .on = "n2"});
    add_app(world, (struct app){"web", .replicas = 2, .millicpu = 600, .on = "n1"});
    pass_time(world, 5 * SECOND_MS);

    struct instance *drainer = start_maintenance(world, (struct maintenance){"n1", .allow_pending = true});
    HOLDS_FOR(count_serving(world, "web") == 1, 4 * MINUTE_MS);
    store_put(world->store, OPERATOR, node_new(world->store, "n3", 1000));
    await_success(drainer, MINUTE_MS);
}

WORLD_TEST(a_drain_does_not_believe_a_lagging_watch_that_its_node_is_empty)
{
    set_up(world, 2);
    world->faults.rule = (struct fault_rule){FAULT_LATE_REPLY, .actor = "drain",
                                             .path = "Failed&resourceVersion=", .delay_ms = 15 * SECOND_MS};

    struct instance *drainer = drain(world, "n1");
    WAIT_FOR(mirror_has_synced(drainer->runtime->mirror), SECOND_MS);
    add_app(world, (struct app){"late", .replicas = 1, .on = "n1"});
    await_success(drainer, 3 * MINUTE_MS);
    assert_int_equal(count_pods(world, "late", "n1"), 0);
}

/* The only room for db-0 is on n2, and it is free while db-0 takes its time to leave. */
static struct instance *drain_beside_a_rival(struct world *world)
{
    set_up(world, 2);
    add_app(world, (struct app){"db", "StatefulSet", .replicas = 1, .millicpu = 600, .on = "n1",
                                .pod = STOPS_IN("10m")});

    struct instance *drainer = drain(world, "n1");
    WAIT_FOR(is_terminating(find(world, "Pod", "db-0")), 5 * SECOND_MS);
    add_app(world, (struct app){"rival", .replicas = 1, .millicpu = 600});
    HOLDS_FOR(count_pods(world, "rival", "n2") == 0, 5 * MINUTE_MS);
    return drainer;
}

WORLD_TEST(the_room_that_a_drain_counts_on_is_kept_for_it)
{
    await_success(drain_beside_a_rival(world), 6 * MINUTE_MS);
    assert_int_equal(count_pods(world, "db", "n2"), 1);
}

WORLD_TEST(a_hold_lapses_within_a_minute_of_its_owners_death)
{
    instance_kill(drain_beside_a_rival(world));
    WAIT_FOR(count_pods(world, "rival", "n2") == 1, MINUTE_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(a_drain_waits_for_an_hour_if_a_replacement_takes_that_long),
        IN_A_WORLD(a_blocked_drain_changes_nothing),
        IN_A_WORLD(a_timeout_names_the_pod_that_will_not_leave),
        IN_A_WORLD(a_drain_that_starts_in_an_outage_waits_for_the_server),
        IN_A_WORLD(a_surge_keeps_a_single_replica_up),
        IN_A_WORLD(an_interruption_ends_a_surge),
        cmocka_unit_test(a_drain_that_is_killed_after_any_of_its_writes_is_finished_by_the_next),
        cmocka_unit_test(two_drains_take_turns_at_one_workload),
        IN_A_WORLD(the_last_replica_stays_while_a_refused_one_may_yet_get_a_node),
        IN_A_WORLD(a_drain_does_not_believe_a_lagging_watch_that_its_node_is_empty),
        IN_A_WORLD(the_room_that_a_drain_counts_on_is_kept_for_it),
        IN_A_WORLD(a_hold_lapses_within_a_minute_of_its_owners_death),
    };

    return RUN_TESTS(tests);
}
