#include "cluster/machines.h"
#include "fixture.h"
#include "programs/autoscaler.h"
#include "programs/scheduler.h"
#include "programs/update_command.h"

#define CONDEMNED "ToBeDeletedByClusterAutoscaler"
#define HASTY "--scale-down-unneeded-time=10s"

static int size_of(const struct world *world, const char *group)
{
    return replicas_of(world, "MachineDeployment", group);
}

/* Only g-1 can go, and its pod fits on g-2. */
static void set_up_spare_node(struct world *world, const char *pod)
{
    machine_group_add(world->store, "g", 2, 5, 1000);
    add_app(world, (struct app){"big", .replicas = 1, .millicpu = 700, .on = "g-2"});
    add_app(world, (struct app){"web", .replicas = 1, .millicpu = 200, .on = "g-1", .pod = pod});
    start_scheduler(world);
}

WORLD_TEST(a_group_grows_once_for_pending_pods_however_long_machines_take)
{
    machine_group_add(world->store, "g", 1, 9, 1000);
    edit(world, "MachineDeployment", "g", "metadata: {annotations: {sim/boot: 10m}}");
    add_app(world, (struct app){"web", .replicas = 3, .millicpu = 600, .on = "g-1"});
    start_scheduler(world);
    start_autoscaler(world, "");
    WAIT_FOR(size_of(world, "g") == 3, 15 * SECOND_MS);
    HOLDS_FOR(size_of(world, "g") == 3, 30 * MINUTE_MS);
    assert_int_equal(count_serving(world, "web"), 3);
}

WORLD_TEST(a_machine_that_never_registers_is_given_up_for_another_group)
{
    machine_group_add(world->store, "broken", 0, 5, 1000);
    machine_group_add(world->store, "large", 0, 5, 1100);
    edit(world, "MachineDeployment", "broken", "metadata: {annotations: {sim/boot: 99h}}");
    add_app(world, (struct app){"web", .replicas = 1, .millicpu = 900});
    start_scheduler(world);
    start_autoscaler(world, "");
    WAIT_FOR(size_of(world, "broken") == 1, 15 * SECOND_MS);
    HOLDS_FOR(size_of(world, "large") == 0, 14 * MINUTE_MS);
    WAIT_FOR(count_serving(world, "web") == 1 && size_of(world, "broken") == 0, 4 * MINUTE_MS);
}

WORLD_TEST(a_node_goes_after_ten_unneeded_minutes_and_only_when_its_pod_is_replaced)
{
    set_up_spare_node(world, STARTS_IN("1m"));
    start_autoscaler(world, "");
    HOLDS_FOR(!is_node_tainted(world, "g-1", CONDEMNED), 10 * MINUTE_MS);
    WAIT_FOR(size_of(world, "g") == 1, 2 * MINUTE_MS);
    assert_int_equal(count_serving(world, "web"), 1);
    WAIT_FOR(!find(world, "Node", "g-1"), MINUTE_MS);
}

WORLD_TEST(in_quiet_hours_an_empty_node_goes_and_no_pod_moves_until_they_end)
{
    int hour = (int)(loop_unix_s(world->loop) / 3600 % 24);

    set_up_spare_node(world, NULL);
    machine_group_add(world->store, "idle", 1, 5, 100);
    start_autoscaler(world, atom_format(HASTY " --quiet-hours=%d:00-%d:00", hour, (hour + 2) % 24));
    WAIT_FOR(size_of(world, "idle") == 0, 2 * MINUTE_MS);
    HOLDS_FOR(!is_node_tainted(world, "g-1", CONDEMNED), 55 * MINUTE_MS);
    WAIT_FOR(size_of(world, "g") == 1, 70 * MINUTE_MS);
    assert_int_equal(loop_unix_s(world->loop) / 3600 % 24, (hour + 2) % 24);
}

WORLD_TEST(a_shrink_keeps_one_replica_of_a_workload_without_a_budget)
{
    machine_group_add(world->store, "g", 3, 5, 1000);
    add_app(world, (struct app){"big", .replicas = 1, .millicpu = 600, .on = "g-3"});
    add_app(world, (struct app){"web", .replicas = 3, .millicpu = 100, .on = "g-1 g-1 g-2",
                                .pod = STARTS_IN("30s")});
    start_scheduler(world);
    start_autoscaler(world, HASTY " --max-drain-parallelism=2");
    WAIT_FOR(size_of(world, "g") == 1, 5 * MINUTE_MS); /* the invariants watch */
}

TEST(a_group_shrinks_by_exactly_the_emptied_node_wherever_the_autoscaler_is_killed)
{
    for (size_t writes = 1;; writes++) {
        struct world *world = world_new(writes);
        set_up_spare_node(world, NULL);

        struct instance *first = start_autoscaler(world, HASTY);
        WAIT_FOR(count_writes(world, "autoscaler") >= writes, 2 * MINUTE_MS);
        bool finished = size_of(world, "g") == 1;
        instance_kill(first);
        start_autoscaler(world, HASTY);
        WAIT_FOR(!find(world, "Node", "g-1"), 6 * MINUTE_MS);
        HOLDS_FOR(size_of(world, "g") == 1, MINUTE_MS);
        world_free(world);
        if (finished) {
            assert_true(writes > 5);
            return;
        }
    }
}

WORLD_TEST(a_failed_removal_is_undone_but_for_a_cordon_that_was_there_before)
{
    set_up_spare_node(world, STOPS_IN("9h"));
    edit(world, "Node", "g-1", "spec: {unschedulable: true}");
    start_autoscaler(world, HASTY);
    WAIT_FOR(is_node_tainted(world, "g-1", CONDEMNED), MINUTE_MS);
    WAIT_FOR(!is_node_tainted(world, "g-1", CONDEMNED), 3 * MINUTE_MS);
    assert_true(is_node_cordoned(world, "g-1"));
    assert_int_equal(size_of(world, "g"), 2);
}

WORLD_TEST(a_drained_node_stays_until_it_is_uncordoned)
{
    set_up_spare_node(world, NULL);
    await_success(start_maintenance(world, (struct maintenance){.nodes = "g-1"}), MINUTE_MS);
    start_autoscaler(world, HASTY);
    HOLDS_FOR(size_of(world, "g") == 2, HOUR_MS);
    edit(world, "Node", "g-1", "spec: {unschedulable: false}");
    WAIT_FOR(size_of(world, "g") == 1, MINUTE_MS);
}

WORLD_TEST(a_node_stays_while_a_roll_reboots_it)
{
    set_up_spare_node(world, NULL);

    struct instance *roller = start_maintenance(world, (struct maintenance){"g-1", .command = "reboot 30m"});
    WAIT_FOR(update_count(world, "g-1") == 1, MINUTE_MS);
    start_autoscaler(world, HASTY " --scale-down-unready-time=10s");
    HOLDS_FOR(size_of(world, "g") == 2, 29 * MINUTE_MS);
    await_success(roller, 2 * MINUTE_MS);
    WAIT_FOR(size_of(world, "g") == 1, MINUTE_MS);
}

WORLD_TEST(the_last_holder_uncordons_when_a_roll_takes_over_from_a_removal)
{
    set_up_spare_node(world, STARTS_IN("1m"));
    start_autoscaler(world, HASTY);
    WAIT_FOR(count_pods(world, "web", "g-2") == 1, MINUTE_MS);
    assert_true(is_node_cordoned(world, "g-1"));
    /* So that the roll has begun on the node by the time that the removal is undone. */
    world->faults.rule = (struct fault_rule){FAULT_LATE_REQUEST, .actor = "autoscaler", .path = "/nodes/",
                                             .delay_ms = 3 * SECOND_MS};

    struct instance *roller =
        start_maintenance(world, (struct maintenance){"g-1", "reboot 2m", .max_unavailable = 2});
    WAIT_FOR(!is_node_tainted(world, "g-1", CONDEMNED), 30 * SECOND_MS);
    HOLDS_FOR(is_node_cordoned(world, "g-1"), 100 * SECOND_MS);
    await_success(roller, 2 * MINUTE_MS);
    assert_non_null(find(world, "Node", "g-1"));
    assert_false(is_node_cordoned(world, "g-1"));
}

WORLD_TEST(the_room_that_a_drain_counts_on_is_not_scaled_away)
{
    machine_group_add(world->store, "g", 2, 2, 1000);
    add_app(world, (struct app){"db", "StatefulSet", .replicas = 1, .millicpu = 600, .on = "g-1",
                                .pod = STOPS_IN("10m")});
    start_scheduler(world);

    struct instance *drainer = start_maintenance(world, (struct maintenance){.nodes = "g-1"});
    WAIT_FOR(is_terminating(find(world, "Pod", "db-0")), 5 * SECOND_MS);
    start_autoscaler(world, HASTY);
    HOLDS_FOR(!is_node_tainted(world, "g-2", CONDEMNED), 9 * MINUTE_MS);
    await_success(drainer, 2 * MINUTE_MS);
}

#define GANG_OF(size) "metadata: {annotations: {berth/gang-size: '" size "'}}"

WORLD_TEST(a_gang_gets_all_its_nodes_once_and_keeps_them_while_it_runs)
{
    machine_group_add(world->store, "g", 0, 9, 1000);
    edit(world, "MachineDeployment", "g", "metadata: {annotations: {sim/boot: 5m}}");
    add_app(world, (struct app){"train", .replicas = 3, .millicpu = 600, .pod = GANG_OF("3")});
    start_scheduler(world);
    start_autoscaler(world, HASTY " --scale-down-utilization-threshold=1");
    WAIT_FOR(size_of(world, "g") > 0, 15 * SECOND_MS);
    HOLDS_FOR(size_of(world, "g") == 3, 20 * MINUTE_MS);
    assert_int_equal(count_serving(world, "train"), 3);
}

WORLD_TEST(a_scale_down_leaves_a_gang_that_would_fit_fewer_nodes)
{
    machine_group_add(world->store, "g", 2, 5, 1000);
    add_app(world,
            (struct app){"train", .replicas = 2, .millicpu = 100, .on = "g-1 g-2", .pod = GANG_OF("2")});
    start_scheduler(world);
    start_autoscaler(world, HASTY);
    HOLDS_FOR(size_of(world, "g") == 2, 10 * MINUTE_MS);
}

WORLD_TEST(nothing_is_bought_for_a_gang_while_a_group_that_it_needs_is_backed_off)
{
    machine_group_add(world->store, "broken", 0, 1, 1000);
    machine_group_add(world->store, "large", 0, 2, 1100);
    edit(world, "MachineDeployment", "broken", "metadata: {annotations: {sim/boot: 99h}}");
    add_app(world, (struct app){"web", .replicas = 1, .millicpu = 900});
    start_scheduler(world);
    start_autoscaler(world, "");
    WAIT_FOR(count_serving(world, "web") == 1 && size_of(world, "broken") == 0, 19 * MINUTE_MS);
    add_app(world, (struct app){"train", .replicas = 2, .millicpu = 900, .pod = GANG_OF("2")});
    HOLDS_FOR(size_of(world, "large") == 1, MINUTE_MS);
    assert_true(has_event(world, "NotTriggerScaleUp", "at best 1 of 2 pods would fit"));
    edit(world, "MachineDeployment", "broken", "metadata: {annotations: {sim/boot: 10s}}");
    WAIT_FOR(count_serving(world, "train") == 2, 10 * MINUTE_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(a_group_grows_once_for_pending_pods_however_long_machines_take),
        IN_A_WORLD(a_machine_that_never_registers_is_given_up_for_another_group),
        IN_A_WORLD(a_node_goes_after_ten_unneeded_minutes_and_only_when_its_pod_is_replaced),
        IN_A_WORLD(in_quiet_hours_an_empty_node_goes_and_no_pod_moves_until_they_end),
        IN_A_WORLD(a_shrink_keeps_one_replica_of_a_workload_without_a_budget),
        cmocka_unit_test(a_group_shrinks_by_exactly_the_emptied_node_wherever_the_autoscaler_is_killed),
        IN_A_WORLD(a_failed_removal_is_undone_but_for_a_cordon_that_was_there_before),
        IN_A_WORLD(a_drained_node_stays_until_it_is_uncordoned),
        IN_A_WORLD(a_node_stays_while_a_roll_reboots_it),
        IN_A_WORLD(the_last_holder_uncordons_when_a_roll_takes_over_from_a_removal),
        IN_A_WORLD(the_room_that_a_drain_counts_on_is_not_scaled_away),
        IN_A_WORLD(a_gang_gets_all_its_nodes_once_and_keeps_them_while_it_runs),
        IN_A_WORLD(a_scale_down_leaves_a_gang_that_would_fit_fewer_nodes),
        IN_A_WORLD(nothing_is_bought_for_a_gang_while_a_group_that_it_needs_is_backed_off),
    };

    return RUN_TESTS(tests);
}
