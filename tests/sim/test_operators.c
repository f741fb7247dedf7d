#include "fixture.h"
#include "programs/scheduler.h"
#include "programs/update_command.h"

#define PATIENCE_MS (2 * MINUTE_MS)

/* Only the database's operator can let its pod go. The other pod could go at once. */
static void set_up_database(struct world *world)
{
    add_nodes(world, 2, 1000);
    add_app(world, (struct app){"db", .replicas = 1, .on = "n1", .budget = "minAvailable: 1"});
    add_app(world, (struct app){"web", .replicas = 1, .on = "n1"});
    edit(world, "PodDisruptionBudget", "db",
         "metadata: {ownerReferences: [{apiVersion: db.example.test/v1, kind: Database, name: db, "
         "controller: true}]}");
    start_scheduler(world);
}

static struct instance *start_waiting(struct world *world, struct maintenance maintenance)
{
    maintenance.nodes = "n1";
    maintenance.operator_timeout_ms = PATIENCE_MS;

    struct instance *instance = start_maintenance(world, maintenance);
    WAIT_FOR(is_node_tainted(world, "n1", "berth/draining"), 10 * SECOND_MS);
    HOLDS_FOR(!has_ended(instance) && count_pods(world, NULL, "n2") == 0, 30 * SECOND_MS);
    assert_true(is_node_cordoned(world, "n1"));
    return instance;
}

static void lift(struct world *world)
{
    store_remove(world->store, OPERATOR, find(world, "PodDisruptionBudget", "db"));
}

static void assert_undone(const struct world *world)
{
    assert_false(is_node_cordoned(world, "n1"));
    assert_false(is_node_tainted(world, "n1", "berth/draining"));
    assert_null(node_annotation(world, "n1", "berth/drain"));
    assert_int_equal(count_pods(world, NULL, "n1"), 2);
}

WORLD_TEST(a_drain_goes_on_once_the_operator_lifts_its_budget)
{
    set_up_database(world);

    struct instance *drainer = start_waiting(world, (struct maintenance){0});
    lift(world);
    await_success(drainer, MINUTE_MS);
    assert_int_equal(count_pods(world, NULL, "n2"), 2);
}

WORLD_TEST(a_drain_is_undone_if_the_operator_does_nothing)
{
    set_up_database(world);
    await_failure(start_waiting(world, (struct maintenance){0}), PATIENCE_MS, "the cordon has been undone");
    assert_undone(world);
}

WORLD_TEST(so_is_one_that_times_out_sooner)
{
    set_up_database(world);
    await_failure(start_waiting(world, (struct maintenance){.timeout_ms = MINUTE_MS}), MINUTE_MS,
                  "timed out");
    assert_undone(world);
}

WORLD_TEST(a_cordon_that_was_there_before_stays)
{
    set_up_database(world);
    edit(world, "Node", "n1", "spec: {unschedulable: true}");
    await_failure(start_waiting(world, (struct maintenance){0}), PATIENCE_MS, "the operator of Database db");
    assert_true(is_node_cordoned(world, "n1"));
}

WORLD_TEST(so_does_one_that_a_second_drain_needs)
{
    set_up_database(world);

    struct instance *first = start_waiting(world, (struct maintenance){.name = "first"});
    struct instance *second = start_waiting(world, (struct maintenance){.name = "second"});
    await_failure(first, PATIENCE_MS, "the operator of Database db");
    assert_true(is_node_cordoned(world, "n1"));
    lift(world);
    await_success(second, MINUTE_MS);
}

WORLD_TEST(a_roll_waits_for_the_operator_too)
{
    set_up_database(world);

    struct instance *roller = start_waiting(world, (struct maintenance){.command = "sleep 5s"});
    assert_int_equal(update_count(world, "n1"), 0);
    lift(world);
    await_success(roller, 2 * MINUTE_MS);
}

WORLD_TEST(but_not_for_ever)
{
    set_up_database(world);
    await_failure(start_waiting(world, (struct maintenance){.command = "sleep 5s"}), PATIENCE_MS,
                  "--operator-timeout");
    assert_int_equal(update_count(world, "n1"), 0);
}

static const struct tree *guard_of(const struct world *world, const char *node)
{
    return store_get(world->store, "Pod", "openshift-etcd", atom_format("etcd-guard-%s", node));
}

static void add_guard(struct world *world, const char *node)
{
    store_put(
        world->store, OPERATOR,
        tree_yaml(
            "{kind: Pod, metadata: {name: etcd-guard-%s, namespace: openshift-etcd, labels: {app: guard}},"
            " spec: {nodeName: %s, containers: [{name: c, image: i}]}, status: {phase: Pending}}",
            node, node));
}

WORLD_TEST(a_roll_waits_for_each_guard_to_be_back)
{
    static const char *const nodes[] = {"n1", "n2", "n3"};

    add_nodes(world, 3, 1000);
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        add_guard(world, nodes[i]);
    store_put(world->store, OPERATOR,
              tree_yaml("{kind: PodDisruptionBudget, metadata: {name: guard, namespace: openshift-etcd},"
                        " spec: {minAvailable: 2, selector: {matchLabels: {app: guard}}}}"));
    pass_time(world, MINUTE_MS);

    struct instance *roller =
        start_maintenance(world, (struct maintenance){"n1 n2 n3", .command = "sleep 5s"});
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        WAIT_FOR(update_count(world, nodes[i]) == 1 && !is_node_cordoned(world, nodes[i]), 3 * MINUTE_MS);
        assert_null(guard_of(world, nodes[i]));
        HOLDS_FOR(!has_ended(roller) && !is_node_cordoned(world, nodes[(i + 1) % 3]), 5 * MINUTE_MS);
        add_guard(world, nodes[i]);
    }
    await_success(roller, MINUTE_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(a_drain_goes_on_once_the_operator_lifts_its_budget),
        IN_A_WORLD(a_drain_is_undone_if_the_operator_does_nothing),
        IN_A_WORLD(so_is_one_that_times_out_sooner),
        IN_A_WORLD(a_cordon_that_was_there_before_stays),
        IN_A_WORLD(so_does_one_that_a_second_drain_needs),
        IN_A_WORLD(a_roll_waits_for_the_operator_too),
        IN_A_WORLD(but_not_for_ever),
        IN_A_WORLD(a_roll_waits_for_each_guard_to_be_back),
    };

    return RUN_TESTS(tests);
}
