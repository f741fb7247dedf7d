#include "plan/relocate.h"
#include "support/manifests.h"
#include "support/unit.h"

#define NODE(name, cpu)                                                                                      \
    "{kind: Node, metadata: {name: " name "}, status: {allocatable: {pods: 9, cpu: " cpu "}}},"
#define OWNER(kind) "ownerReferences: [{apiVersion: apps/v1, kind: " kind ", name: o, controller: true}]"
#define POD_WITH(name, meta, spec, status)                                                                   \
    "{kind: Pod, metadata: {name: " name ", " meta "}, spec: {" spec "}, status: {" status "}},"
#define ASKS(priority, cpu) "priority: " priority ", containers: [{resources: {requests: {cpu: " cpu "}}}]"
#define REPLICA(name, node, priority, cpu)                                                                   \
    POD_WITH(name, OWNER("ReplicaSet"), "nodeName: " node ", " ASKS(priority, cpu), "")
#define BARE(name, node, priority, cpu) POD_WITH(name, "", "nodeName: " node ", " ASKS(priority, cpu), "")
#define DAEMON_FOR(name, node)                                                                               \
    POD_WITH(                                                                                                \
        name, OWNER("DaemonSet"),                                                                            \
        "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "     \
        "[{matchFields: [{key: metadata.name, operator: In, values: [" node "]}]}]}}}",                      \
        "")

struct world {
    struct cluster *cluster;
    struct config config;
    struct random random;
    struct buffer story;
};

static struct world world_of(const char *objects)
{
    struct world world = {.cluster = cluster_new()};

    config_init(&world.config);
    cluster_put_yaml(world.cluster, atom_format("[%s]", objects));
    return world;
}

static void world_free(struct world *world)
{
    cluster_free(world->cluster);
    config_free(&world->config);
    buffer_free(&world->story);
}

/* "a@n1 b@-", where a dash is no node. */
static atom census(struct world *world)
{
    AUTO(pointers) pods = {0};
    AUTO(buffer) text = {0};

    cluster_list(world->cluster, KIND_POD, &pods);
    VEC_EACH (item, pods) {
        const struct pod *pod = *item;
        buffer_separate(&text, " ");
        buffer_format(&text, "%s@%s%s", pod->meta->name, pod->node_name ? pod->node_name : "-",
                      atom_text(pod->nominated_node));
    }
    return atom_from(text.data);
}

static struct decision decide(void *context, const struct displaced *displaced)
{
    struct world *world = context;

    return cluster_decide(world->cluster, displaced->profile, displaced->pod,
                          (struct decision_options){.preempt = true}, &world->random);
}

static void settled(void *context, const struct displaced *displaced, const struct decision *decision)
{
    struct world *world = context;

    EACH (victim, decision->victims)
        assert_null(cluster_get(world->cluster, KIND_POD, victim->meta->namespace, victim->meta->name));
    buffer_separate(&world->story, ", ");
    buffer_format(&world->story, "%s to %s", displaced->pod->meta->name,
                  decision->host ? displaced->pod->node_name : "nowhere");
    if (displaced->preemptor)
        buffer_format(&world->story, " for %s", displaced->preemptor->pod->meta->name);
}

static void preempted(void *context, struct displaced *victim, struct replacement replacement)
{
    struct world *world = context;

    if (!replacement_can_move(replacement)) {
        buffer_format(&world->story, ", %s lost", victim->original->meta->name);
        return;
    }
    victim->pod = replacement_make(world->cluster, victim->original, NULL);
    victim->profile = victim->preemptor->profile;
}

TEST(victims_are_placed_in_turn)
{
    static const struct {
        const char *name, *cluster;
        bool placed;
        const char *story, *after;
    } cases[] = {
        {"room", NODE("n1", "4"), true, "new to n1", "new@n1"},
        {"no room, and nobody less important", NODE("n1", "4") REPLICA("a", "n1", "100", "1"), false,
         "new to nowhere", "a@n1"},
        {"a chain",
         NODE("n1", "4") NODE("n2", "3") NODE("n3", "2") REPLICA("a", "n1", "50", "3")
             REPLICA("b", "n2", "10", "2"),
         true, "new to n1, a to n2 for new, b to n3 for a", "a@n2 b@n3 new@n1"},
        {"a victim without room", NODE("n1", "4") REPLICA("a", "n1", "50", "3"), true,
         "new to n1, a to nowhere for new", "new@n1"},
        {"a victim's own victims come before the next",
         NODE("n1", "4") NODE("n2", "3") NODE("n3", "1") REPLICA("a", "n1", "50", "3")
             REPLICA("b", "n1", "40", "1") BARE("c", "n2", "10", "2"),
         true, "new to n1, a to n2 for new, c lost, b to n3 for new", "a@n2 b@n3 new@n1"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(world) world = world_of(cases[i].cluster);
        const struct relocator relocator = {world.cluster, 0, &world, decide, settled, preempted};
        struct displaced displaced = {
            .pod = object_from_yaml("{kind: Pod, metadata: {name: new}, spec: {" ASKS("100", "4") "}}"),
            .profile = &world.config.profiles.items[0]};
        bool placed = relocate(&relocator, &displaced);
        if (placed != cases[i].placed || strcmp(buffer_text(&world.story), cases[i].story) != 0 ||
            strcmp(census(&world), cases[i].after) != 0)
            fail_msg("%s: %d; %s; %s", cases[i].name, placed, buffer_text(&world.story), census(&world));
    }
}

TEST(a_lost_node_takes_its_pods_and_leaves_their_successors)
{
    static const char objects[] =
        NODE("n1", "4") NODE("n2", "4") REPLICA("web", "n1", "0", "1") BARE("bare", "n1", "0", "1")
            REPLICA("other", "n2", "0", "1") POD_WITH("agent", OWNER("DaemonSet"), "nodeName: n1", "")
                POD_WITH("done", "", "nodeName: n1", "phase: Succeeded")
                    POD_WITH("nominee", "", "", "nominatedNodeName: n1") DAEMON_FOR("for1", "n1")
                        DAEMON_FOR("for2", "n2");
    AUTO(world) world = world_of(objects);
    struct node_loss loss = {.nodes = list_with(NULL, cluster_host(world.cluster, ATOM("n1"))->node)};

    for (int daemons_too = 0; daemons_too <= 1; daemons_too++) {
        AUTO(whatif) whatif = whatif_begin(world.cluster);
        loss.pending_daemons_too = daemons_too;
        AUTO(casualties) casualties = relocate_lose_nodes(world.cluster, loss);

        assert_null(cluster_host(world.cluster, ATOM("n1")));
        assert_string_equal(census(&world), daemons_too ? "done@n1 for2@- nominee@- other@n2 web@-"
                                                        : "done@n1 for1@- for2@- nominee@- other@n2 web@-");
        assert_int_equal(casualties.count, 3 + daemons_too);
        VEC_EACH (casualty, casualties) {
            atom name = casualty->pod->meta->name;
            assert_ptr_equal(casualty->node, loss.nodes[0]);
            assert_int_equal(casualty->successor != NULL, name == ATOM("web"));
            assert_int_equal(casualty->replacement.absence == ABSENCE_NO_CONTROLLER, name == ATOM("bare"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(victims_are_placed_in_turn),
        cmocka_unit_test(a_lost_node_takes_its_pods_and_leaves_their_successors),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
