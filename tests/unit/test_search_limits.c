/* What drains, rolls and audits do once a search has reached its limit on work. */
#include "plan/audit/audit.h"
#include "plan/roll/roll.h"
#include "plan/roll/width.h"
#include "support/manifests.h"
#include "support/unit.h"

static atom add_node(struct cluster *cluster, int number, int pod_slots)
{
    atom name = atom_format("n%03d", number);

    cluster_put_yaml(cluster,
                     atom_format("[{kind: Node, metadata: {name: %s}, status: {allocatable: {pods: %d}, "
                                 "conditions: [{type: Ready, status: 'True'}]}}]",
                                 name, pod_slots));
    return name;
}

static void add_replica(struct cluster *cluster, atom node_name, int priority)
{
    cluster_put_yaml(
        cluster, atom_format("[{kind: Pod, metadata: {name: on-%s, ownerReferences: [{apiVersion: apps/v1, "
                             "kind: ReplicaSet, name: on-%s, controller: true}]}, spec: {nodeName: %s, "
                             "priority: %d}, status: {conditions: [{type: Ready, status: 'True'}]}}]",
                             node_name, node_name, node_name, priority));
}

static bool mentions_limit(const struct map *warnings)
{
    MAP_EACH (entry, *warnings) {
        if (strstr(entry->first, "stopped at its limit"))
            return true;
    }
    return false;
}

TEST(a_drain_that_settles_for_early_victims_says_so)
{
    static const struct {
        const char *name;
        int64_t effort;
        int lesser_pods;
        bool is_cut;
    } rows[] = {
        {"enough effort", 60, 60, false},
        {"too little", 30, 60, true},
        {"none", 0, 60, true},
        {"next to none, but the only victim is still found", 1, 1, false},
    };

    for (size_t r = 0; r < COUNT_OF(rows); r++) {
        struct cluster *cluster = cluster_new();
        AUTO(config) config = {0};
        AUTO(drain_memory) memory = {.effort.nodes_left = rows[r].effort};
        const struct drain_options options = {.config = &config, .allow_pending = true, .memory = &memory};

        config_init(&config);
        for (int i = 0; i <= 60; i++)
            add_replica(cluster, add_node(cluster, i, 1), i == 0 || i > rows[r].lesser_pods ? 9 : 0);

        struct drain drain = drain_begin(cluster, &options);
        assert_true(drain_empty(&drain, list_with(NULL, ATOM("n000"))));
        assert_non_null(move_destination(&drain.moves.items[0]));
        if ((map_get(&drain.unknown, ATOM("Search"), NULL) != NULL) != rows[r].is_cut ||
            mentions_limit(&drain.warnings) != rows[r].is_cut)
            fail_msg("%s: want cut=%d", rows[r].name, rows[r].is_cut);
        drain_free(&drain);
        cluster_free(cluster);
    }
}

/* Each node has one pod, and there is room for SPARE more, so no wave can be wider than that. */
TEST(a_hurried_roll_takes_every_node_once_in_waves_that_fit)
{
    enum { NODES = 120, SPARE = 10 };
    static const struct {
        int64_t work_limit;
        size_t most_waves;
        bool is_cut;
    } rows[] = {{0, NODES / SPARE, false}, {100, 2 * NODES / SPARE, true}, {1, 2 * NODES / SPARE, true}};

    for (size_t r = 0; r < COUNT_OF(rows); r++) {
        struct cluster *cluster = cluster_new();
        AUTO(config) config = {0};
        AUTO(map) rolled = {0};
        struct roll_options options = {.drain = {.config = &config, .allow_pending = true},
                                       .max_unavailable = NODES / 2,
                                       .work_limit = rows[r].work_limit};

        config_init(&config);
        add_node(cluster, NODES, SPARE);
        for (int i = 0; i < NODES; i++) {
            atom name = add_node(cluster, i, 1);
            add_replica(cluster, name, 0);
            options.pool = options.outdated = list_with(options.pool, name);
        }

        struct roll roll = roll_plan(cluster, &options);
        VEC_EACH (wave, roll.waves) {
            assert_in_range(list_count(wave->nodes), 1, SPARE);
            assert_null(wave->waiting);
            EACH (name, wave->nodes)
                assert_int_equal(map_add(&rolled, name, NULL, 1), 1);
        }
        assert_int_equal(rolled.count, NODES);
        assert_in_range(roll.waves.count, NODES / SPARE, rows[r].most_waves);
        assert_int_equal(mentions_limit(&roll.warnings), rows[r].is_cut);
        roll_free(&roll);
        cluster_free(cluster);
    }
}

static bool search_in_vain(void *memory, atom_list names)
{
    (void)names;
    ((struct drain_memory *)memory)->effort.nodes_left -= 100;
    return false;
}

static bool fail_to_run(void *memory, atom_list names, struct faults *faults)
{
    (void)faults;
    return search_in_vain(memory, names);
}

TEST(trials_leave_the_search_for_victims_to_the_waves_that_count)
{
    struct cluster *cluster = cluster_new();
    const void *nodes[] = {cluster_get(cluster, KIND_NODE, NULL, add_node(cluster, 0, 1)),
                           cluster_get(cluster, KIND_NODE, NULL, add_node(cluster, 1, 1))};

    for (size_t room = 1; room <= COUNT_OF(nodes); room++) {
        struct drain_memory memory = {.effort.nodes_left = 1000};
        struct width_search search = {.cluster = cluster,
                                      .memory = &memory,
                                      .try_wave = search_in_vain,
                                      .run_wave = fail_to_run,
                                      .context = &memory};
        assert_int_equal(width_run_wave(&search, (struct span){nodes, COUNT_OF(nodes), room}), 0);
        assert_int_equal(memory.effort.nodes_left, 1000);
    }
    cluster_free(cluster);
}

/* Only the pod of n000 can preempt, and it has 60 nodes to search. */
TEST(an_audit_is_incomplete_only_if_its_losses_together_need_too_much)
{
    static const struct {
        int64_t work_limit;
        bool is_cut;
    } rows[] = {{0, false}, {200, false}, {30, true}, {1, true}};

    for (size_t r = 0; r < COUNT_OF(rows); r++) {
        AUTO(setting) setting = {.cluster = cluster_new()};
        const unsigned checks = CHECK_BIT(CHECK_NODE_LOSS);
        bool names_the_loss = false;

        config_init(&setting.config);
        for (int i = 0; i <= 60; i++)
            add_replica(setting.cluster, add_node(setting.cluster, i, 1), i == 0 ? 9 : 0);

        AUTO(audit) audit = audit_run(&setting, (struct audit_scope){.checks = checks,
                                                                     .least_grave = SEVERITY_INFO,
                                                                     .work_limit = rows[r].work_limit});
        VEC_EACH (text, setting.warnings.texts)
            names_the_loss |= strstr(*text, "missing or graver") && strstr(*text, "the loss of n000");
        assert_int_equal(audit.incomplete, rows[r].is_cut ? checks : 0);
        assert_int_equal(names_the_loss, rows[r].is_cut);
        assert_int_equal(audit.findings.count, 61);
        assert_string_equal(audit.findings.items[0].name, "n000");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drain_that_settles_for_early_victims_says_so),
        cmocka_unit_test(a_hurried_roll_takes_every_node_once_in_waves_that_fit),
        cmocka_unit_test(trials_leave_the_search_for_victims_to_the_waves_that_count),
        cmocka_unit_test(an_audit_is_incomplete_only_if_its_losses_together_need_too_much),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
