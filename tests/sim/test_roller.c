#include "control/roller/roller.h"
#include "fixture.h"
#include "programs/scheduler.h"
#include "programs/update_command.h"

#define POOL "n1 n2 n3"

static void set_up(struct world *world)
{
    add_nodes(world, 3, 1000);
    add_app(world,
            (struct app){"web", .replicas = 3, .millicpu = 300, .on = POOL, .budget = "maxUnavailable: 1"});
    start_scheduler(world);
}

static struct instance *roll(struct world *world, const char *command)
{
    return start_maintenance(world, (struct maintenance){POOL, .command = command});
}

static int count_cordons(const struct world *world)
{
    int count = 0;

    EACH (node, store_list(world->store, "Node"))
        count += has_cordon(node);
    return count;
}

static bool is_in_state(const struct world *world, const char *node, const char *state)
{
    return tree_is(tree_parse(node_annotation(world, node, "berth/roll")), "state", state);
}

WORLD_TEST(a_roll_takes_one_node_at_a_time_through_long_reboots)
{
    set_up(world);

    struct instance *roller = roll(world, "reboot 20m");
    HOLDS_FOR(count_cordons(world) <= 1 && !has_ended(roller), HOUR_MS);
    await_success(roller, 3 * MINUTE_MS);
    EACH (node, words_of(POOL))
        assert_int_equal(update_count(world, node), 1);
    assert_int_equal(count_cordons(world), 0);
    assert_int_equal(count_serving(world, "web"), 3);
    assert_null(store_get(world->store, "Lease", "kube-system",
                          atom_format("berth-roll-%s", roll_digest(ATOM("v2")))));
}

WORLD_TEST(a_failed_command_degrades_its_node_and_the_next_run_starts_there)
{
    set_up(world);
    await_failure(roll(world, "false"), MINUTE_MS, "node n1 is degraded: the command exited with status 1");
    assert_true(is_in_state(world, "n1", "Degraded") && is_node_cordoned(world, "n1"));

    struct instance *again = roll(world, "sleep 5s");
    WAIT_FOR(update_count(world, "n1") == 2, MINUTE_MS);
    assert_int_equal(update_count(world, "n2"), 0);
    await_success(again, 5 * MINUTE_MS);
    assert_int_equal(count_cordons(world), 0);
}

WORLD_TEST(a_node_that_does_not_come_back_stops_the_roll_at_its_timeout)
{
    set_up(world);

    struct instance *roller = start_maintenance(
        world, (struct maintenance){POOL, "reboot 9h", .update_timeout_ms = 20 * MINUTE_MS});
    HOLDS_FOR(!has_ended(roller), 20 * MINUTE_MS);
    await_failure(roller, MINUTE_MS, "node n1 to report a new boot ID");
    assert_true(is_in_state(world, "n1", "Degraded"));
    assert_int_equal(count_cordons(world), 1);
}

WORLD_TEST(a_roll_that_is_killed_while_a_node_reboots_does_not_reboot_it_again)
{
    set_up(world);

    struct instance *first = roll(world, "reboot 2m");
    WAIT_FOR(is_in_state(world, "n1", "Returning"), MINUTE_MS);
    instance_kill(first);
    await_success(roll(world, "reboot 2m"), 10 * MINUTE_MS);
    assert_int_equal(update_count(world, "n1"), 1);
}

/* The command has taken effect, and the record does not say that it has ended. */
static void kill_in_mid_update(struct world *world, const char *command)
{
    struct instance *first = roll(world, command);

    WAIT_FOR(update_count(world, "n1") == 1, MINUTE_MS);
    instance_kill(first);
    assert_true(is_in_state(world, "n1", "Updating"));
}

WORLD_TEST(a_node_that_rebooted_while_its_roll_was_dead_is_not_rebooted_again)
{
    set_up(world);
    kill_in_mid_update(world, "reboot 2m");
    HOLDS_FOR(is_node_cordoned(world, "n1"), 5 * MINUTE_MS);
    await_success(roll(world, "reboot 2m"), 10 * MINUTE_MS);
    EACH (node, words_of(POOL))
        assert_int_equal(update_count(world, node), 1);
    assert_int_equal(count_cordons(world), 0);
}

WORLD_TEST(a_node_that_is_in_mid_reboot_is_waited_for_however_often_the_roll_is_killed)
{
    set_up(world);
    kill_in_mid_update(world, "reboot 10m");
    HOLDS_FOR(is_node_cordoned(world, "n1"), 2 * MINUTE_MS);

    struct instance *second = roll(world, "reboot 10m");
    HOLDS_FOR(!has_ended(second), 2 * MINUTE_MS);
    instance_kill(second);
    await_success(roll(world, "reboot 10m"), HOUR_MS);
    assert_int_equal(update_count(world, "n1"), 1);
}

WORLD_TEST(a_node_that_comes_back_after_its_timeout_is_not_rebooted_again)
{
    set_up(world);
    await_failure(
        start_maintenance(world, (struct maintenance){POOL, "reboot 9m", .update_timeout_ms = 5 * MINUTE_MS}),
        6 * MINUTE_MS, "node n1 is degraded");
    HOLDS_FOR(is_node_cordoned(world, "n1"), 5 * MINUTE_MS);
    await_success(roll(world, "reboot 1m"), 10 * MINUTE_MS);
    assert_int_equal(update_count(world, "n1"), 1);
    assert_int_equal(count_cordons(world), 0);
}

WORLD_TEST(a_command_that_has_not_rebooted_its_node_is_run_again)
{
    set_up(world);
    kill_in_mid_update(world, "sleep 1m");
    await_success(roll(world, "reboot 2m"), 10 * MINUTE_MS);
    assert_int_equal(update_count(world, "n1"), 2);
}

WORLD_TEST(a_second_run_of_a_living_roll_is_refused)
{
    set_up(world);

    struct instance *first = roll(world, "sleep 1m");
    WAIT_FOR(update_count(world, "n1") == 1, MINUTE_MS);
    await_failure(roll(world, "sleep 1m"), 20 * SECOND_MS, "is being run by another process");
    await_success(first, 6 * MINUTE_MS);
    assert_int_equal(update_count(world, "n1"), 1);
}

WORLD_TEST(a_cordon_that_was_there_before_the_roll_stays)
{
    set_up(world);
    edit(world, "Node", "n3", "spec: {unschedulable: true}");
    await_success(start_maintenance(world, (struct maintenance){POOL, "sleep 5s", .max_unavailable = 2}),
                  5 * MINUTE_MS);
    assert_int_equal(update_count(world, "n3"), 1);
    assert_true(is_node_cordoned(world, "n3"));
    assert_int_equal(count_cordons(world), 1);
}

WORLD_TEST(a_node_that_is_drained_in_mid_roll_is_left_cordoned_for_the_drain)
{
    set_up(world);

    struct instance *roller = start_maintenance(world, (struct maintenance){"n1", .command = "reboot 2m"});
    WAIT_FOR(update_count(world, "n1") == 1, MINUTE_MS);
    await_success(start_maintenance(world, (struct maintenance){.nodes = "n1"}), 30 * SECOND_MS);
    await_success(roller, 3 * MINUTE_MS);
    assert_true(is_in_state(world, "n1", "Done"));
    assert_string_equal(atom_text(node_holder(find(world, "Node", "n1"))), "a drain");
}

WORLD_TEST(replicas_that_have_nowhere_else_to_go_all_wait_for_their_node)
{
    add_nodes(world, 1, 1000);
    add_app(world, (struct app){"web", .replicas = 2, .on = "n1 n1"});
    start_scheduler(world);
    await_success(roll(world, "sleep 5s"), MINUTE_MS);
    assert_int_equal(count_serving(world, "web"), 2);
}

WORLD_TEST(a_drain_leaves_the_last_replica_while_the_other_waits_for_a_rolled_node)
{
    add_nodes(world, 3, 1000);
    add_app(world, (struct app){"db", .replicas = 2, .millicpu = 600, .on = "n1 n2"});
    add_app(world, (struct app){"filler", .replicas = 1, .millicpu = 600, .on = "n3"});
    start_scheduler(world);

    struct instance *roller = start_maintenance(world, (struct maintenance){"n1", .command = "reboot 10m"});
    WAIT_FOR(update_count(world, "n1") == 1, MINUTE_MS);

    struct instance *drainer = start_maintenance(world, (struct maintenance){"n2", .allow_pending = true});
    HOLDS_FOR(count_serving(world, "db") == 1 && !has_ended(drainer), 9 * MINUTE_MS);
    await_success(drainer, 3 * MINUTE_MS);
    instance_kill(roller);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(a_roll_takes_one_node_at_a_time_through_long_reboots),
        IN_A_WORLD(a_failed_command_degrades_its_node_and_the_next_run_starts_there),
        IN_A_WORLD(a_node_that_does_not_come_back_stops_the_roll_at_its_timeout),
        IN_A_WORLD(a_roll_that_is_killed_while_a_node_reboots_does_not_reboot_it_again),
        IN_A_WORLD(a_node_that_rebooted_while_its_roll_was_dead_is_not_rebooted_again),
        IN_A_WORLD(a_node_that_is_in_mid_reboot_is_waited_for_however_often_the_roll_is_killed),
        IN_A_WORLD(a_node_that_comes_back_after_its_timeout_is_not_rebooted_again),
        IN_A_WORLD(a_command_that_has_not_rebooted_its_node_is_run_again),
        IN_A_WORLD(a_second_run_of_a_living_roll_is_refused),
        IN_A_WORLD(a_cordon_that_was_there_before_the_roll_stays),
        IN_A_WORLD(a_node_that_is_drained_in_mid_roll_is_left_cordoned_for_the_drain),
        IN_A_WORLD(replicas_that_have_nowhere_else_to_go_all_wait_for_their_node),
        IN_A_WORLD(a_drain_leaves_the_last_replica_while_the_other_waits_for_a_rolled_node),
    };

    return RUN_TESTS(tests);
}
