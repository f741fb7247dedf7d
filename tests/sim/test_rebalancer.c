#include "api/pod_verbs.h"
#include "fixture.h"
#include "programs/scheduler.h"

#define SPREADS(app)                                                                                         \
    "spec: {topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 1,"                   \
    " whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: " app "}}}]}"

static struct instance *rebalance(struct world *world, struct maintenance how)
{
    how.rebalances = true;
    return start_maintenance(world, how);
}

static void set_up(struct world *world, int node_count)
{
    add_nodes(world, node_count, 1000);
    start_scheduler(world);
    pass_time(world, 5 * SECOND_MS); /* so that its Lease says that holds are kept */
}

static void taint(struct world *world, const char *node)
{
    edit(world, "Node", node, "spec: {taints: [{key: team, effect: NoSchedule}]}");
}

static int count_evictions(const struct world *world)
{
    int count = 0;

    VEC_EACH (change, *store_history(world->store, "Pod"))
        count += strcmp(change->actor, "rebalance") == 0;
    return count;
}

static void assert_no_notices(const struct world *world)
{
    EACH (node, store_list(world->store, "Node")) {
        assert_null(node_annotation(world, name_of(node), "berth/holds"));
        assert_null(node_annotation(world, name_of(node), "berth/disturbing"));
    }
}

WORLD_TEST(a_skewed_workload_is_spread_and_a_second_run_writes_nothing)
{
    set_up(world, 3);
    add_app(world, (struct app){"web", .replicas = 6, .on = "n1 n1 n1 n2 n2 n2",
                                .budget = "maxUnavailable: 1", .pod = SPREADS("web")});

    await_success(rebalance(world, (struct maintenance){0}), 5 * MINUTE_MS);
    assert_int_equal(count_pods(world, "web", "n3"), 2);
    assert_int_equal(count_serving(world, "web"), 6);
    assert_int_equal(count_evictions(world), 2);
    assert_true(has_event(world, "Rebalanced", "to n3 (TopologySpread)"));
    assert_no_notices(world);

    size_t writes = count_writes(world, "rebalance");
    await_success(rebalance(world, (struct maintenance){0}), MINUTE_MS);
    assert_int_equal(count_writes(world, "rebalance"), writes);
}

WORLD_TEST(the_room_that_is_made_is_kept_for_the_pod_that_it_is_made_for)
{
    set_up(world, 2);
    add_app(world, (struct app){"slow", .replicas = 1, .millicpu = 400, .on = "n1", .pod = STOPS_IN("25s")});
    add_app(world, (struct app){"db", .replicas = 1, .millicpu = 600, .on = "n2"});
    add_app(world, (struct app){"large", .replicas = 1, .millicpu = 1000});
    pass_time(world, 5 * SECOND_MS);

    struct instance *rebalancer = rebalance(world, (struct maintenance){0});
    WAIT_FOR(count_evictions(world) == 1, MINUTE_MS);
    pass_time(world, 10 * SECOND_MS);
    add_app(world, (struct app){"thief", .replicas = 1, .millicpu = 300});
    assert_int_equal(await_failure(rebalancer, 5 * MINUTE_MS, "mended"),
                     ERROR_TOLD); /* the thief is pending */
    assert_int_equal(count_pods(world, "large", "n1"), 1);
    assert_int_equal(count_evictions(world), 1);
}

WORLD_TEST(room_is_made_for_a_whole_gang)
{
    set_up(world, 4);
    add_app(world, (struct app){"web", .replicas = 4, .millicpu = 500, .on = "n1 n2 n3 n4"});
    add_app(world, (struct app){"train", .replicas = 2, .millicpu = 1000,
                                .pod = "metadata: {annotations: {berth/gang-size: '2'}}"});
    pass_time(world, 10 * MINUTE_MS); /* so the scheduler holds room for it too */

    await_success(rebalance(world, (struct maintenance){0}), 5 * MINUTE_MS);
    WAIT_FOR(count_serving(world, "train") == 2, MINUTE_MS);
    assert_int_equal(count_serving(world, "web"), 4);
    assert_int_equal(count_evictions(world), 2);
}

WORLD_TEST(a_surge_that_a_killed_run_began_is_ended_and_the_pod_never_missed)
{
    set_up(world, 2);
    add_app(world, (struct app){"solo", .replicas = 1, .on = "n1", .budget = "minAvailable: 1",
                                .pod = STARTS_IN("40s")});
    taint(world, "n1");

    struct instance *first = rebalance(world, (struct maintenance){.surge = true});
    WAIT_FOR(count_pods(world, "solo", "n2") == 1, MINUTE_MS);
    instance_kill(first);
    await_success(rebalance(world, (struct maintenance){.surge = true}), 5 * MINUTE_MS);
    assert_int_equal(replicas_of(world, "Deployment", "solo"), 1);
    assert_int_equal(count_pods(world, "solo", "n1"), 0);
    assert_int_equal(count_serving(world, "solo"), 1);
    assert_no_notices(world);
}

WORLD_TEST(a_replacement_that_never_starts_costs_its_workload_one_pod)
{
    set_up(world, 2);
    add_app(world, (struct app){"web", .replicas = 3, .on = "n1 n1 n1", .pod = STARTS_IN("9h")});
    taint(world, "n1");

    struct instance *controller =
        rebalance(world, (struct maintenance){.interval_ms = MINUTE_MS, .timeout_ms = 5 * MINUTE_MS});
    HOLDS_FOR(count_serving(world, "web") >= 2 && !has_ended(controller), 2 * HOUR_MS);
    assert_int_equal(count_evictions(world), 1);
    assert_no_notices(world);
}

/* The scheduler has a rule that the rebalancer does not know of. */
WORLD_TEST(a_workload_whose_replacement_comes_back_is_left_alone)
{
    add_nodes(world, 2, 1000);
    add_app(world, (struct app){"web", .replicas = 4, .on = "n1 n1 n1 n1", .pod = SPREADS("web")});

    struct instance *rebalancer = rebalance(world, (struct maintenance){0});
    WAIT_FOR(count_pods(world, "web", "") == 1, MINUTE_MS);
    pod_bind(world->store, OPERATOR, pods_of(world, "web", "")[0], tree_yaml("target: {name: n1}"));
    assert_int_equal(await_failure(rebalancer, 5 * MINUTE_MS, "mended"), ERROR_TOLD);
    assert_int_equal(count_evictions(world), 1);
}

WORLD_TEST(one_of_two_controllers_acts_and_then_they_rest)
{
    set_up(world, 2);
    add_app(world, (struct app){"web", .replicas = 2, .on = "n1 n1"});

    struct instance *leader = rebalance(world, (struct maintenance){.interval_ms = MINUTE_MS});
    pass_time(world, 10 * SECOND_MS);
    struct instance *standby = rebalance(world, (struct maintenance){.interval_ms = MINUTE_MS});
    HOLDS_FOR(count_writes(world, "rebalance") == 0, 3 * MINUTE_MS);
    assert_int_equal(await_failure(rebalance(world, (struct maintenance){0}), MINUTE_MS, "its Lease"),
                     ERROR_TIMED_OUT);

    taint(world, "n1");
    WAIT_FOR(count_evictions(world) == 1, 2 * MINUTE_MS);
    instance_kill(leader);
    WAIT_FOR(count_pods(world, "web", "n2") == 2 && count_serving(world, "web") == 2, 3 * MINUTE_MS);
    pass_time(world, 10 * MINUTE_MS);
    assert_int_equal(count_evictions(world), 2);
    assert_no_notices(world);
    interrupt(standby);
    assert_int_equal(await_failure(standby, SECOND_MS, "interrupted"), ERROR_INTERRUPTED);
}

WORLD_TEST(a_pod_stays_until_the_room_for_its_replacement_is_really_free)
{
    set_up(world, 2);
    add_app(world, (struct app){"old", .replicas = 1, .millicpu = 900, .on = "n2", .pod = STOPS_IN("25s")});
    add_app(world, (struct app){"web", .replicas = 1, .millicpu = 500, .on = "n1"});
    taint(world, "n1");
    edit(world, "Deployment", "old", "spec: {replicas: 0}");
    pass_time(world, SECOND_MS);

    struct instance *rebalancer = rebalance(world, (struct maintenance){0});
    HOLDS_FOR(count_evictions(world) == 0, 20 * SECOND_MS);
    await_success(rebalancer, MINUTE_MS);
    assert_int_equal(count_pods(world, "web", "n2"), 1);
}

WORLD_TEST(no_room_is_made_for_a_pod_that_no_scheduler_tries)
{
    set_up(world, 2);
    add_app(world, (struct app){"web", .replicas = 2, .millicpu = 500, .on = "n1 n2"});
    add_app(world,
            (struct app){"large", .replicas = 1, .millicpu = 1000, .pod = "spec: {schedulerName: absent}"});
    pass_time(world, 5 * SECOND_MS);

    assert_int_equal(await_failure(rebalance(world, (struct maintenance){0}), MINUTE_MS, "mended"),
                     ERROR_TOLD);
    assert_int_equal(count_evictions(world), 0);
}

WORLD_TEST(a_rebalance_gives_way_to_a_drain)
{
    set_up(world, 3);
    add_app(world, (struct app){"web", .replicas = 4, .on = "n1 n1 n1 n1", .pod = STARTS_IN("20s")});
    taint(world, "n1");

    struct instance *rebalancer = rebalance(world, (struct maintenance){0});
    WAIT_FOR(count_evictions(world) == 1, MINUTE_MS);
    await_success(start_maintenance(world, (struct maintenance){.nodes = "n1"}), 10 * MINUTE_MS);
    assert_true(has_ended(rebalancer));
    assert_int_equal(count_evictions(world), 1);
    assert_int_equal(count_serving(world, "web"), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(a_skewed_workload_is_spread_and_a_second_run_writes_nothing),
        IN_A_WORLD(the_room_that_is_made_is_kept_for_the_pod_that_it_is_made_for),
        IN_A_WORLD(room_is_made_for_a_whole_gang),
        IN_A_WORLD(a_surge_that_a_killed_run_began_is_ended_and_the_pod_never_missed),
        IN_A_WORLD(a_replacement_that_never_starts_costs_its_workload_one_pod),
        IN_A_WORLD(a_workload_whose_replacement_comes_back_is_left_alone),
        IN_A_WORLD(one_of_two_controllers_acts_and_then_they_rest),
        IN_A_WORLD(a_pod_stays_until_the_room_for_its_replacement_is_really_free),
        IN_A_WORLD(no_room_is_made_for_a_pod_that_no_scheduler_tries),
        IN_A_WORLD(a_rebalance_gives_way_to_a_drain),
    };

    return RUN_TESTS(tests);
}
