#include "cluster/machines.h"
#include "fixture.h"
#include "programs/autoscaler.h"
#include "programs/scheduler.h"

#define CONDEMNED "ToBeDeletedByClusterAutoscaler"
#define THRIFTY                                                                                              \
    "--expander=price --consolidate --scale-down-unneeded-time=30s --scale-down-delay-after-add=1m"

static int size_of(const struct world *world, const char *group)
{
    return replicas_of(world, "MachineDeployment", group);
}

static void add_group(struct world *world, const char *name, int replicas, int millicpu, const char *price)
{
    machine_group_add(world->store, name, replicas, 9, millicpu);
    edit(world, "MachineDeployment", name,
         atom_format("metadata: {annotations: {berth/price: '%s'}}", price));
}

static int count_machines_made(const struct world *world, const char *group)
{
    int count = 0;

    VEC_EACH (change, *store_history(world->store, "Machine"))
        count += !change->before && text_starts_with(name_of(change->after), atom_format("%s-new", group));
    return count;
}

/* Three nodes at 2 each, above their threshold. Their pods fit two at 0.9 each, but only as 700 + 300 twice.
 */
static void set_up_dear_fleet(struct world *world)
{
    add_group(world, "dear", 3, 1000, "2");
    add_group(world, "cheap", 0, 1000, "0.9");
    add_app(world, (struct app){"a-small", .replicas = 2, .millicpu = 300, .on = "dear-1 dear-1"});
    add_app(world, (struct app){"b-large", .replicas = 2, .millicpu = 700, .on = "dear-2 dear-3"});
    start_scheduler(world);
}

static bool is_all_cheap(const struct world *world)
{
    return size_of(world, "dear") == 0 && size_of(world, "cheap") == 2 &&
           count_serving(world, "a-small") + count_serving(world, "b-large") == 4;
}

WORLD_TEST(new_nodes_come_first_and_then_nothing_moves_again)
{
    set_up_dear_fleet(world);
    edit(world, "MachineDeployment", "cheap", "metadata: {annotations: {sim/boot: 5m}}");
    start_autoscaler(world, THRIFTY);
    HOLDS_FOR(size_of(world, "cheap") == 0, 30 * SECOND_MS);
    WAIT_FOR(size_of(world, "cheap") == 2, MINUTE_MS);
    HOLDS_FOR(!is_node_tainted(world, "dear-1", CONDEMNED) && size_of(world, "dear") == 3, 290 * SECOND_MS);
    WAIT_FOR(is_all_cheap(world), 5 * MINUTE_MS);
    WAIT_FOR(has_event(world, "Swapped", "saves 4.20 an hour"), MINUTE_MS);

    size_t writes = count_writes(world, "autoscaler");
    pass_time(world, 30 * MINUTE_MS);
    assert_int_equal(count_writes(world, "autoscaler"), writes);
    assert_int_equal(count_machines_made(world, "cheap"), 2);
}

TEST(a_swap_ends_the_same_wherever_the_autoscaler_is_killed)
{
    for (size_t writes = 1;; writes += 3) {
        struct world *world = world_new(writes);
        set_up_dear_fleet(world);

        struct instance *first = start_autoscaler(world, THRIFTY " --max-drain-parallelism=3");
        WAIT_FOR(count_writes(world, "autoscaler") >= writes || size_of(world, "dear") == 0, 10 * MINUTE_MS);
        bool finished = size_of(world, "dear") == 0;
        instance_kill(first);
        start_autoscaler(world, THRIFTY " --max-drain-parallelism=3");
        WAIT_FOR(is_all_cheap(world), 20 * MINUTE_MS);
        assert_int_equal(count_machines_made(world, "cheap"), 2);
        assert_null(invariants_breach(world->invariants));
        world_free(world);
        if (finished) {
            assert_true(writes > 15);
            return;
        }
    }
}

WORLD_TEST(a_sold_out_group_leaves_the_old_nodes_running_and_is_not_asked_again_for_hours)
{
    add_group(world, "dear", 1, 1000, "2");
    add_group(world, "cheap", 0, 1000, "1");
    edit(world, "MachineDeployment", "cheap", "metadata: {annotations: {sim/boot: 99h}}");
    add_app(world, (struct app){"web", .replicas = 1, .millicpu = 900, .on = "dear-1"});
    start_scheduler(world);
    start_autoscaler(world, THRIFTY " --scan-interval=1m");
    WAIT_FOR(has_event(world, "SwapAbandoned", "did not register"), 20 * MINUTE_MS);
    edit(world, "MachineDeployment", "cheap", "metadata: {annotations: {sim/boot: 10m}}");
    WAIT_FOR(size_of(world, "cheap") == 0, 5 * MINUTE_MS);
    HOLDS_FOR(size_of(world, "cheap") == 0 && !is_node_tainted(world, "dear-1", CONDEMNED), 170 * MINUTE_MS);
    WAIT_FOR(size_of(world, "dear") == 0, 30 * MINUTE_MS);
}

WORLD_TEST(a_group_whose_nodes_come_and_are_of_no_use_is_not_bought_from_in_a_loop)
{
    add_group(world, "dear", 1, 1000, "2");
    add_group(world, "cheap", 0, 1000, "1");
    add_app(world, (struct app){"web", .replicas = 1, .millicpu = 900, .on = "dear-1"});
    start_scheduler(world);
    start_autoscaler(world, THRIFTY);
    for (int64_t end_ms = world_now_ms(world) + HOUR_MS; fixture_step(world, end_ms);) {
        EACH (node, store_list(world->store, "Node")) {
            if (text_starts_with(name_of(node), "cheap") && !tree_at(node, "spec.unschedulable"))
                edit(world, "Node", name_of(node), "spec: {unschedulable: true}");
        }
    }
    assert_int_equal(count_machines_made(world, "cheap"), 2);
    assert_int_equal(size_of(world, "cheap"), 0);
    assert_int_equal(count_pods(world, "web", "dear-1"), 1);
}

WORLD_TEST(pods_that_arrive_in_mid_swap_keep_the_node_that_they_need)
{
    set_up_dear_fleet(world);
    start_autoscaler(world, THRIFTY);
    WAIT_FOR(size_of(world, "cheap") == 2, 2 * MINUTE_MS);
    add_app(world, (struct app){"late", .replicas = 1, .millicpu = 900});
    WAIT_FOR(size_of(world, "dear") == 0, 30 * MINUTE_MS);
    assert_int_equal(count_serving(world, "late"), 1);
    assert_int_equal(count_machines_made(world, "cheap"), 3);
}

WORLD_TEST(a_lone_replica_under_a_strict_budget_moves_only_by_a_surge)
{
    add_group(world, "dear", 1, 1000, "2");
    add_group(world, "cheap", 0, 1000, "1");
    add_app(world,
            (struct app){"web", .replicas = 1, .millicpu = 900, .on = "dear-1", .budget = "minAvailable: 1"});
    start_scheduler(world);

    struct instance *plain = start_autoscaler(world, THRIFTY);
    HOLDS_FOR(size_of(world, "cheap") == 0, 10 * MINUTE_MS);
    stop_autoscaler(plain);
    start_autoscaler(world, THRIFTY " --surge");
    for (int64_t end_ms = world_now_ms(world) + 10 * MINUTE_MS; size_of(world, "dear") > 0;) {
        assert_true(fixture_step(world, end_ms));
        assert_true(count_serving(world, "web") >= 1);
    }
    assert_int_equal(replicas_of(world, "Deployment", "web"), 1);
}

WORLD_TEST(a_successor_ends_the_surge_of_an_autoscaler_that_was_killed)
{
    add_group(world, "dear", 1, 1000, "2");
    add_group(world, "cheap", 0, 1000, "1");
    add_app(world,
            (struct app){"web", .replicas = 1, .millicpu = 900, .on = "dear-1", .pod = STARTS_IN("5m")});
    start_scheduler(world);

    struct instance *first = start_autoscaler(world, THRIFTY " --surge");
    WAIT_FOR(replicas_of(world, "Deployment", "web") == 2, 5 * MINUTE_MS);
    instance_kill(first);
    start_autoscaler(world, "");
    WAIT_FOR(replicas_of(world, "Deployment", "web") == 1, MINUTE_MS);
    assert_null(tree_at(find(world, "Deployment", "web"), "metadata.labels.berth/surge"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(new_nodes_come_first_and_then_nothing_moves_again),
        cmocka_unit_test(a_swap_ends_the_same_wherever_the_autoscaler_is_killed),
        IN_A_WORLD(a_sold_out_group_leaves_the_old_nodes_running_and_is_not_asked_again_for_hours),
        IN_A_WORLD(a_group_whose_nodes_come_and_are_of_no_use_is_not_bought_from_in_a_loop),
        IN_A_WORLD(pods_that_arrive_in_mid_swap_keep_the_node_that_they_need),
        IN_A_WORLD(a_lone_replica_under_a_strict_budget_moves_only_by_a_surge),
        IN_A_WORLD(a_successor_ends_the_surge_of_an_autoscaler_that_was_killed),
    };

    return RUN_TESTS(tests);
}
