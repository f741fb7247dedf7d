#include "fixture.h"
#include "programs/scheduler.h"

/* As a drain of n1 would publish it, for one pod of web that is to go to n2. */
static void publish_hold(struct world *world, int64_t lasts_s)
{
    edit(world, "Node", "n1",
         atom_format("{spec: {unschedulable: true}, metadata: {annotations: {berth/holds: '{\"version\": 1, "
                     "\"owner\": \"drain\","
                     " \"until\": \"%s\", \"holds\": [{\"node\": \"n2\", \"namespace\": \"default\", "
                     "\"kind\": \"ReplicaSet\","
                     " \"name\": \"web-v1\", \"requests\": {\"cpu\": \"600m\"}}]}'}}}",
                     store_time(world->store, lasts_s).text));
}

WORLD_TEST(a_pod_waits_for_hours_and_is_bound_as_soon_as_there_is_room)
{
    add_nodes(world, 1, 1000);
    add_app(world, (struct app){"old", .replicas = 1, .millicpu = 600, .on = "n1"});
    add_app(world, (struct app){"new", .replicas = 1, .millicpu = 600});
    start_scheduler(world);
    pass_time(world, 2 * HOUR_MS);
    assert_true(has_event(world, "FailedScheduling", "1 Insufficient cpu"));

    edit(world, "Deployment", "old", "spec: {replicas: 0}");
    WAIT_FOR(count_pods(world, "old", NULL) == 0, 10 * SECOND_MS);
    WAIT_FOR(count_pods(world, "new", "n1") == 1, 100);
}

TEST(a_bind_that_goes_wrong_neither_loses_its_pod_nor_gives_its_room_away)
{
    for (enum request_fault fault = FAULT_NONE; fault < FAULT_COUNT; fault++) {
        struct world *world = world_new(fault);
        world->faults.rule =
            (struct fault_rule){fault, .path = "/binding", .times = 1, .delay_ms = 3 * SECOND_MS};
        add_nodes(world, 1, 1000);
        add_app(world, (struct app){"web", .replicas = 2, .millicpu = 600});
        start_scheduler(world);
        pass_time(world, MINUTE_MS);
        if (count_serving(world, "web") != 1)
            fail_msg("%s: %d pods run", fault_names[fault], count_serving(world, "web"));
        world_free(world);
    }
}

WORLD_TEST(a_successor_counts_a_bind_that_landed_after_its_sender_died)
{
    struct instance *first = start_scheduler(world);

    add_nodes(world, 1, 1000);
    pass_time(world, 5 * SECOND_MS);
    start_scheduler(world);
    world->faults.rule =
        (struct fault_rule){FAULT_LATE_REQUEST, .path = "/binding", .times = 1, .delay_ms = 4 * SECOND_MS};
    add_app(world, (struct app){"web", .replicas = 2, .millicpu = 600});
    WAIT_FOR(!world->faults.rule.fault, 2 * SECOND_MS);
    instance_kill(first);
    assert_int_equal(count_pods(world, "web", "n1"), 0);
    WAIT_FOR(count_pods(world, "web", "n1") == 1, 5 * SECOND_MS);

    add_app(world, (struct app){"small", .replicas = 1, .millicpu = 400});
    WAIT_FOR(count_serving(world, "small") == 1, 30 * SECOND_MS);
}

WORLD_TEST(a_scheduler_that_cannot_renew_its_lease_binds_nothing_until_it_can)
{
    add_nodes(world, 1, 1000);
    start_scheduler(world);
    pass_time(world, 5 * SECOND_MS);
    world->faults.rule = (struct fault_rule){FAULT_LOST_REQUEST, .path = "/leases"};
    pass_time(world, 11 * SECOND_MS);
    add_app(world, (struct app){"web", .replicas = 1});
    HOLDS_FOR(count_pods(world, "web", "n1") == 0, 10 * MINUTE_MS);
    world->faults.rule.fault = FAULT_NONE;
    WAIT_FOR(count_pods(world, "web", "n1") == 1, 10 * SECOND_MS);
}

WORLD_TEST(a_preemptor_gets_the_room_of_a_victim_that_is_slow_to_leave)
{
    add_nodes(world, 1, 1000);
    add_app(world, (struct app){"batch", .replicas = 1, .millicpu = 600, .on = "n1", .pod = STOPS_IN("25s")});
    add_app(world, (struct app){"urgent", .replicas = 1, .millicpu = 600, .pod = "spec: {priority: 10}"});
    start_scheduler(world);
    HOLDS_FOR(count_pods(world, "urgent", "n1") == 0, 24 * SECOND_MS);
    assert_true(tree_is(pods_of(world, "urgent", NULL)[0], "status.nominatedNodeName", "n1"));
    WAIT_FOR(count_pods(world, "urgent", "n1") == 1, 5 * SECOND_MS);
    HOLDS_FOR(count_pods(world, "batch", "n1") == 0, MINUTE_MS);
}

WORLD_TEST(a_preemptor_whose_victim_goes_at_once_is_bound_without_a_write_to_its_status)
{
    add_nodes(world, 1, 1000);
    add_app(world, (struct app){"filler", .replicas = 1, .millicpu = 600, .on = "n1",
                                .pod = "spec: {terminationGracePeriodSeconds: 0}"});
    add_app(world, (struct app){"urgent", .replicas = 1, .millicpu = 600, .pod = "spec: {priority: 10}"});
    WAIT_FOR(count_pods(world, "urgent", NULL) == 1, 5 * SECOND_MS);

    AUTO(buffer) path = {0};
    buffer_format(&path, "/%s/status", tree_text(pods_of(world, "urgent", NULL)[0], "metadata.name"));
    world->faults.rule = (struct fault_rule){FAULT_LOST_REQUEST, .path = path.data, .times = 1};
    start_scheduler(world);
    WAIT_FOR(count_pods(world, "urgent", "n1") == 1, 5 * SECOND_MS);
    HOLDS_FOR(world->faults.rule.fault == FAULT_LOST_REQUEST, 5 * SECOND_MS);
    assert_true(has_event(world, "Preempted", "on node n1"));
    world->faults.rule = (struct fault_rule){0};
}

WORLD_TEST(held_room_goes_to_the_pod_that_it_is_for)
{
    add_nodes(world, 2, 1000);
    publish_hold(world, 50);
    add_app(world, (struct app){"other", .replicas = 1, .millicpu = 600});
    start_scheduler(world);
    WAIT_FOR(has_event(world, "FailedScheduling", "held by the drain of n1"), 5 * SECOND_MS);
    add_app(world, (struct app){"web", .replicas = 1, .millicpu = 600});
    WAIT_FOR(count_pods(world, "web", "n2") == 1, 2 * SECOND_MS);
    assert_non_null(tree_at(pods_of(world, "web", NULL)[0], "metadata.annotations.berth/hold-kept"));
}

WORLD_TEST(a_hold_that_is_not_renewed_lapses_within_a_minute_whatever_it_says)
{
    add_nodes(world, 2, 1000);
    add_app(world, (struct app){"other", .replicas = 1, .millicpu = 600});
    publish_hold(world, 3600);
    start_scheduler(world);
    for (int renewal = 0; renewal < 10; renewal++) {
        publish_hold(world, 3600);
        HOLDS_FOR(count_pods(world, "other", "n2") == 0, 40 * SECOND_MS);
    }
    WAIT_FOR(count_pods(world, "other", "n2") == 1, 20 * SECOND_MS);
}

WORLD_TEST(a_node_takes_no_pod_while_it_cannot_be_read)
{
    add_nodes(world, 1, 1000);
    start_scheduler(world);
    pass_time(world, 5 * SECOND_MS);
    edit(world, "Node", "n1", "spec: {taints: [{key: a, effect: NoSuchEffectYet}]}");
    add_app(world, (struct app){"web", .replicas = 1, .pod = "spec: {tolerations: [{operator: Exists}]}"});
    HOLDS_FOR(count_pods(world, "web", "n1") == 0, MINUTE_MS);
    assert_true(has_event(world, "FailedScheduling", "the node cannot be read: spec.taints[0].effect"));
    edit(world, "Node", "n1", "spec: {taints: [{key: a, effect: NoSchedule}]}");
    WAIT_FOR(count_pods(world, "web", "n1") == 1, 2 * SECOND_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(a_pod_waits_for_hours_and_is_bound_as_soon_as_there_is_room),
        cmocka_unit_test(a_bind_that_goes_wrong_neither_loses_its_pod_nor_gives_its_room_away),
        IN_A_WORLD(a_successor_counts_a_bind_that_landed_after_its_sender_died),
        IN_A_WORLD(a_scheduler_that_cannot_renew_its_lease_binds_nothing_until_it_can),
        IN_A_WORLD(a_preemptor_gets_the_room_of_a_victim_that_is_slow_to_leave),
        IN_A_WORLD(a_preemptor_whose_victim_goes_at_once_is_bound_without_a_write_to_its_status),
        IN_A_WORLD(held_room_goes_to_the_pod_that_it_is_for),
        IN_A_WORLD(a_hold_that_is_not_renewed_lapses_within_a_minute_whatever_it_says),
        IN_A_WORLD(a_node_takes_no_pod_while_it_cannot_be_read),
    };

    return RUN_TESTS(tests);
}
