/* Each invariant notices its breach, and lets the nearest harmless thing pass. */
#include "api/pod_verbs.h"
#include "cluster/machines.h"
#include "cluster/workloads.h"
#include "fixture.h"

#define ROGUE "rogue"

static void delete_pods(struct world *world, const char *app, int count)
{
    LIST(tree) pods = pods_of(world, app, NULL);

    for (int i = 0; i < count; i++)
        object_delete(world->store, ROGUE, pods[i], NULL);
}

static void patch(struct world *world, const char *kind, const char *name, const char *yaml)
{
    store_patch(world->store, ROGUE, find(world, kind, name), tree_yaml("%s", yaml));
}

/* Machine g-1 is the one to go. */
static void shrink(struct world *world)
{
    patch(world, "MachineDeployment", "g", "spec: {replicas: 1}");
    for (int64_t limit_ms = world_now_ms(world) + SECOND_MS; world_step(world, limit_ms);)
        continue;
    assert_true(is_terminating(find(world, "Machine", "g-1")));
}

static void assert_sound(const struct world *world)
{
    assert_string_equal(atom_text(invariants_breach(world->invariants)), "");
}

WORLD_TEST(a_broken_budget_is_noticed)
{
    add_nodes(world, 1, 1000);
    add_app(world, (struct app){"web", .replicas = 4, .on = "n1 n1 n1 n1", .budget = "maxUnavailable: 50%"});
    delete_pods(world, "web", 2);
    assert_sound(world);
    delete_pods(world, "web", 3);
    assert_contains(invariants_breach(world->invariants), "budget web is broken");
}

WORLD_TEST(a_workload_at_zero_is_noticed_unless_it_has_one_replica_or_has_crashed)
{
    add_nodes(world, 1, 1000);
    add_app(world, (struct app){"single", .replicas = 1, .on = "n1"});
    add_app(world, (struct app){"crashed", .replicas = 2, .on = "n1 n1"});
    add_app(world, (struct app){"web", .replicas = 2, .on = "n1 n1"});
    kubelets_crash_pod(world->kubelets, pods_of(world, "crashed", NULL)[1], HOUR_MS);
    kubelets_crash_pod(world->kubelets, pods_of(world, "web", NULL)[1], SECOND_MS);
    pass_time(world, MINUTE_MS);
    delete_pods(world, "single", 1);
    delete_pods(world, "crashed", 1);
    delete_pods(world, "web", 1);
    assert_sound(world);
    delete_pods(world, "web", 2);
    assert_contains(invariants_breach(world->invariants), "web has no Ready replica");
}

TEST(only_a_roll_may_take_the_last_replica_and_only_from_the_one_node_that_had_them_all)
{
    static const struct {
        const char *actor, *on, *reason;
        bool needless;
    } cases[] = {
        {"roll", "n1 n1", "Unschedulable", false},
        {"roll", "n1 n1", "SchedulerError", true},
        {"roll", "n1 n2", "Unschedulable", true},
        {"drain", "n1 n1", "Unschedulable", true},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct world *world = world_new(1);
        add_nodes(world, 2, 1000);
        add_app(world, (struct app){"web", .replicas = 2, .on = cases[i].on});

        LIST(tree) pods = pods_of(world, "web", NULL);
        object_delete(world->store, cases[i].actor, pods[0], NULL);
        workloads_reconcile(world->store);
        patch(world, "Pod", name_of(pods_of(world, "web", "")[0]),
              atom_format("status: {conditions: [{type: PodScheduled, reason: %s}]}", cases[i].reason));
        object_delete(world->store, cases[i].actor, pods[1], NULL);
        if ((invariants_breach(world->invariants) != NULL) != cases[i].needless)
            fail_msg("%s of %s, %s: want needless=%d", cases[i].actor, cases[i].on, cases[i].reason,
                     cases[i].needless);
        world_free(world);
    }
}

WORLD_TEST(a_roll_may_not_take_the_only_replica_while_a_new_one_may_yet_find_room)
{
    add_nodes(world, 1, 1000);
    add_app(world, (struct app){"web", .replicas = 2, .on = "n1"});
    workloads_reconcile(world->store);
    patch(world, "Pod", name_of(pods_of(world, "web", "")[0]),
          "status: {conditions: [{type: PodScheduled, reason: Unschedulable}]}");
    object_delete(world->store, "roll", pods_of(world, "web", "n1")[0], NULL);
    assert_contains(invariants_breach(world->invariants), "web has no Ready replica");
}

WORLD_TEST(a_drain_that_says_yes_too_soon_is_noticed)
{
    add_nodes(world, 1, 1000);
    patch(world, "Node", "n1", "spec: {unschedulable: true}");
    invariants_note_drained(world->invariants, "n1");
    assert_sound(world);
    add_app(world, (struct app){"web", .replicas = 1, .on = "n1"});
    invariants_note_drained(world->invariants, "n1");
    assert_contains(invariants_breach(world->invariants), "is said to be drained with pod web");
}

WORLD_TEST(a_pod_that_lands_in_the_middle_of_an_update_is_noticed)
{
    add_nodes(world, 2, 1000);
    invariants_note_update(world->invariants, "n1", SECOND_MS);
    invariants_note_update(world->invariants, "n2", HOUR_MS);
    pass_time(world, MINUTE_MS);
    add_app(world, (struct app){"web", .replicas = 1, .on = "n1"});
    assert_sound(world);
    add_app(world, (struct app){"db", .replicas = 1, .on = "n2"});
    assert_contains(invariants_breach(world->invariants), "in the middle of its update");
}

WORLD_TEST(an_overcommitted_node_is_noticed)
{
    add_nodes(world, 1, 1000);
    add_app(world, (struct app){"web", .replicas = 2, .millicpu = 500, .on = "n1 n1"});
    assert_sound(world);
    add_app(world, (struct app){"tiny", .replicas = 1, .millicpu = 1, .on = "n1"});
    assert_contains(invariants_breach(world->invariants), "n1 is overcommitted");
}

TEST(a_lifted_foreign_mark_is_noticed)
{
    static const struct {
        const char *set, *lift;
    } cases[] = {
        {"spec: {unschedulable: true}", "spec: {unschedulable: false}"},
        {"spec: {taints: [{key: theirs, effect: NoSchedule}]}", "spec: {taints: []}"},
        {"metadata: {annotations: {theirs: a}}", "metadata: {annotations: {theirs: null}}"},
        {"metadata: {labels: {theirs: a}}", "metadata: {labels: {theirs: b}}"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct world *world = world_new(1);
        add_nodes(world, 1, 1000);
        patch(world, "Node", "n1", "{metadata: {annotations: {berth/x: a}}, spec: {unschedulable: true}}");
        patch(world, "Node", "n1", "{metadata: {annotations: null}, spec: {unschedulable: null}}");
        edit(world, "Node", "n1", cases[i].set);
        assert_sound(world);
        patch(world, "Node", "n1", cases[i].lift);
        assert_contains(invariants_breach(world->invariants), "lifted the foreign");
        world_free(world);
    }
}

TEST(a_machine_that_had_to_stay_is_noticed)
{
    static const struct {
        const char *annotations, *kind, *breach;
    } cases[] = {
        {"{berth/roll: '{\"state\":\"Done\"}'}", "DaemonSet", NULL},
        {"{berth/roll: '{\"state\":\"Returning\"}'}", "DaemonSet", "while a roll has its node"},
        {"{berth/drain: '{\"state\":\"Drained\"}'}", "DaemonSet", "while a drain has its node"},
        {"{berth/roll: '{\"state\":\"Waiting\"}'}", "DaemonSet", "while a roll has its node"},
        {"{}", "Deployment", "is deleted with pod"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct world *world = world_new(1);
        machine_group_add(world->store, "g", 2, 2, 1000);
        add_app(world, (struct app){"app", cases[i].kind, .replicas = 1, .on = "g-1"});
        patch(
            world, "Node", "g-1",
            atom_format("{spec: {unschedulable: true}, metadata: {annotations: %s}}", cases[i].annotations));
        shrink(world);
        if (cases[i].breach)
            assert_contains(invariants_breach(world->invariants), cases[i].breach);
        else
            assert_sound(world);
        world_free(world);
    }
}

WORLD_TEST(an_update_of_a_node_with_pods_is_noticed)
{
    add_nodes(world, 2, 1000);
    add_app(world, (struct app){"agent", "DaemonSet", .on = "n1 n2"});
    add_app(world, (struct app){"web", .replicas = 1, .on = "n2"});
    invariants_note_update(world->invariants, "n1", 0);
    assert_sound(world);
    invariants_note_update(world->invariants, "n2", 0);
    assert_contains(invariants_breach(world->invariants), "runs on node n2 with pod web");
}

WORLD_TEST(a_scale_down_that_takes_a_gangs_pod_is_noticed)
{
    add_nodes(world, 1, 1000);
    add_app(world, (struct app){"web", .replicas = 2, .on = "n1 n1"});
    add_app(world, (struct app){"train", .replicas = 2, .on = "n1 n1",
                                .pod = "metadata: {annotations: {berth/gang-size: '2'}}"});
    object_delete(world->store, "autoscaler", pods_of(world, "web", NULL)[0], NULL);
    assert_sound(world);
    object_delete(world->store, "autoscaler", pods_of(world, "train", NULL)[0], NULL);
    assert_contains(invariants_breach(world->invariants), "from its gang");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(a_broken_budget_is_noticed),
        IN_A_WORLD(a_scale_down_that_takes_a_gangs_pod_is_noticed),
        IN_A_WORLD(a_workload_at_zero_is_noticed_unless_it_has_one_replica_or_has_crashed),
        cmocka_unit_test(only_a_roll_may_take_the_last_replica_and_only_from_the_one_node_that_had_them_all),
        IN_A_WORLD(a_roll_may_not_take_the_only_replica_while_a_new_one_may_yet_find_room),
        IN_A_WORLD(a_drain_that_says_yes_too_soon_is_noticed),
        IN_A_WORLD(a_pod_that_lands_in_the_middle_of_an_update_is_noticed),
        IN_A_WORLD(an_overcommitted_node_is_noticed),
        cmocka_unit_test(a_lifted_foreign_mark_is_noticed),
        cmocka_unit_test(a_machine_that_had_to_stay_is_noticed),
        IN_A_WORLD(an_update_of_a_node_with_pods_is_noticed),
    };

    return RUN_TESTS(tests);
}
