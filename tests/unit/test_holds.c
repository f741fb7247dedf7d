/* Holds: their annotation, whom they keep out, whom they let in, and whom their end wakes. */
#include "codec/objects/objects.h"
#include "engine/holds.h"
#include "engine/placement.h"
#include "engine/plugins/plugins.h"
#include "plan/workloads/workloads.h"
#include "support/manifests.h"
#include "support/unit.h"

#define UNTIL_S 1700000000
#define HEADING "\"version\": 1, \"owner\": \"drain\", \"until\": \"2023-11-14T22:13:20Z\""
#define LIST_OF(holds) "{" HEADING ", \"holds\": [" holds "]}"
#define HOLD_WITH(node, name, cpu, more)                                                                     \
    "{\"node\": \"" node "\", \"namespace\": \"default\", \"kind\": \"ReplicaSet\", \"name\": \"" name       \
    "\", \"requests\": {\"cpu\": \"" cpu "\"}" more "}"
#define HOLD(node, name, cpu) HOLD_WITH(node, name, cpu, "")

#define NODE(name, cpu)                                                                                      \
    "{kind: Node, metadata: {name: " name "}, status: {allocatable: {cpu: " cpu ", pods: 3}}},"
#define SOURCE(name, holds)                                                                                  \
    "{kind: Node, metadata: {name: " name ", annotations: {berth/holds: '" LIST_OF(holds) "'}}},"
#define POD_WITH(name, owner, cpu, meta, spec)                                                               \
    "{kind: Pod, metadata: {name: " name ", ownerReferences: [{kind: ReplicaSet, name: " owner               \
    ", controller: true}], " meta "}, spec: {containers: [{resources: {requests: {cpu: " cpu "}}}], " spec   \
    "}}"
#define ON(node, name, owner, cpu) POD_WITH(name, owner, cpu, "", "nodeName: " node) ","
#define NEW_POD(owner, cpu, priority) POD_WITH("new", owner, cpu, "", "priority: " priority)
#define LESSER(name, cpu) POD_WITH(name, "job", cpu, "", "nodeName: a, priority: -1") ","

static struct cluster *cluster_of(const char *objects)
{
    struct cluster *cluster = cluster_new();

    cluster_put_yaml(cluster, atom_format("[%s]", objects));
    return cluster;
}

/* "nowhere", or the node and then any victims. */
static const char *outcome_of(struct cluster *cluster, const char *pod)
{
    AUTO(profile) profile;

    profile_init(&profile);
    struct decision decision =
        cluster_decide(cluster, &profile, object_from_yaml(pod), (struct decision_options){.preempt = true},
                       &(struct random){1});
    atom outcome = decision.host ? decision.host->name : "nowhere";
    EACH (victim, decision.victims)
        outcome = atom_format("%s -%s", outcome, victim->meta->name);
    return outcome;
}

#define HELD NODE("a", "2") SOURCE("s", HOLD("a", "web", "1"))
#define TWO_LISTS(present)                                                                                   \
    NODE("a", "3")                                                                                           \
    SOURCE("s", HOLD("a", "web", "1")) SOURCE("t", HOLD_WITH("a", "web", "1", ", \"present\": " present))
#define CONTESTED(priority)                                                                                  \
    NODE("a", "1")                                                                                           \
    SOURCE("s", HOLD("a", "web", "1") "," HOLD_WITH("a", "db", "1", ", \"priority\": " priority))
#define CHOICE NODE("a", "1") NODE("b", "1") NODE("big", "64")

TEST(pods_go_where_holds_allow)
{
    static const struct {
        const char *name, *cluster, *pod, *outcome;
    } rows[] = {
        {"fits beside it", HELD, NEW_POD("db", "1", "0"), "a"},
        {"one over", HELD, NEW_POD("db", "1001m", "0"), "nowhere"},
        {"less important", HELD, NEW_POD("db", "2", "-1"), "nowhere"},
        {"more important", HELD, NEW_POD("db", "2", "1"), "a"},
        {"larger than its hold", HELD, NEW_POD("web", "2", "0"), "a"},
        {"never past a filter", HELD, NEW_POD("web", "2001m", "0"), "nowhere"},
        {"larger, into its sibling's",
         NODE("a", "2") SOURCE("s", HOLD_WITH("a", "web", "1", ", \"count\": 2")),
         NEW_POD("web", "1001m", "0"), "nowhere"},
        {"another pod's name", NODE("a", "1") SOURCE("s", HOLD_WITH("a", "web", "1", ", \"pod\": \"other\"")),
         NEW_POD("web", "1", "0"), "nowhere"},
        {"its own name", NODE("a", "1") SOURCE("s", HOLD_WITH("a", "web", "1", ", \"pod\": \"new\"")),
         NEW_POD("web", "1", "0"), "a"},
        {"all slots held", NODE("a", "2") SOURCE("s", HOLD_WITH("a", "web", "0", ", \"count\": 3")),
         NEW_POD("db", "0", "0"), "nowhere"},
        {"one slot left", NODE("a", "2") SOURCE("s", HOLD_WITH("a", "web", "0", ", \"count\": 2")),
         NEW_POD("db", "0", "0"), "a"},
        {"used up", HELD ON("a", "w", "web", "1"), NEW_POD("db", "1", "0"), "a"},
        {"not by a pod that was there",
         NODE("a", "2") SOURCE("s", HOLD_WITH("a", "web", "1", ", \"present\": 1")) ON("a", "w", "web", "1"),
         NEW_POD("db", "1", "0"), "nowhere"},
        {"nor by a terminating one",
         HELD POD_WITH("w", "web", "1", "deletionTimestamp: '2023-11-14T22:13:20Z'", "nodeName: a") ",",
         NEW_POD("db", "1", "0"), "nowhere"},
        {"one arrival uses one of a pool", TWO_LISTS("0") ON("a", "w", "web", "1"),
         NEW_POD("db", "1001m", "0"), "nowhere"},
        {"but does use it", TWO_LISTS("1") ON("a", "w", "web", "1"), NEW_POD("db", "1", "0"), "a"},
        {"equal holds on too little room", CONTESTED("0"), NEW_POD("web", "1", "0"), "a"},
        {"a better hold on too little room", CONTESTED("1"), NEW_POD("web", "1", "0"), "nowhere"},
        {"the first in the list", CHOICE SOURCE("s", HOLD("b", "web", "1") "," HOLD("a", "web", "1")),
         NEW_POD("web", "1", "0"), "b"},
        {"the first that exists and fits",
         CHOICE ON("b", "x", "db", "1")
             SOURCE("s", HOLD("gone", "web", "1") "," HOLD("b", "web", "1") "," HOLD("a", "web", "1")),
         NEW_POD("web", "1", "0"), "a"},
        {"a cordoned node is the last resort",
         NODE("b", "1") "{kind: Node, metadata: {name: a}, spec: {unschedulable: true},"
                        "status: {allocatable: {cpu: 9, pods: 9}}}," SOURCE("s", HOLD("a", "web", "1")),
         POD_WITH("new", "web", "1", "", "tolerations: [{operator: Exists}]"), "b"},
        {"preempts for the room beyond it", HELD LESSER("j", "1"), NEW_POD("db", "1", "0"), "a -j"},
        {"not if that is too little", HELD LESSER("j", "1"), NEW_POD("db", "1001m", "0"), "nowhere"},
        {"preempts for its own", HELD LESSER("j", "2"), NEW_POD("web", "2", "0"), "a -j"},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct cluster *cluster = cluster_of(rows[i].cluster);
        const char *outcome = outcome_of(cluster, rows[i].pod);
        if (strcmp(outcome, rows[i].outcome) != 0)
            fail_msg("%s: want \"%s\", got \"%s\"", rows[i].name, rows[i].outcome, outcome);
        cluster_free(cluster);
    }
}

TEST(a_list_lapses_at_its_time)
{
    struct cluster *cluster = cluster_of(HELD);

    holds_lapse(cluster, UNTIL_S - 1);
    assert_string_equal(holds_source_on(cluster, cluster_host(cluster, ATOM("a"))), "s");
    holds_lapse(cluster, UNTIL_S);
    assert_null(holds_source_on(cluster, cluster_host(cluster, ATOM("a"))));
    assert_string_equal(outcome_of(cluster, NEW_POD("db", "2", "0")), "a");
    cluster_free(cluster);
}

TEST(sealed_room_is_nobodys_until_the_whatif_ends)
{
    struct cluster *cluster = cluster_of(TWO_LISTS("0") ON("a", "w", "web", "1")); /* w has used s's hold */
    const struct node *source = cluster_host(cluster, ATOM("s"))->node;
    static const struct {
        const char *own;
        bool keep_own;
        const char *sibling, *stranger;
    } rows[] = {{"s", false, "nowhere", "nowhere"}, {"t", false, "a", "a"}, {"t", true, "a", "nowhere"}};

    assert_int_equal(holds_count_present(cluster, source->holds->holds[0]), 1);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(whatif) whatif = whatif_begin(cluster);
        holds_seal(cluster, list_with(NULL, atom_from(rows[i].own)), rows[i].keep_own);
        assert_string_equal(outcome_of(cluster, NEW_POD("web", "2", "0")), rows[i].sibling);
        assert_string_equal(outcome_of(cluster, NEW_POD("db", "2", "0")), rows[i].stranger);
        assert_string_equal(outcome_of(cluster, NEW_POD("db", "1", "0")), "a");
    }
    assert_ptr_equal(cluster_current(cluster, source), source);
    assert_string_equal(outcome_of(cluster, NEW_POD("web", "2", "0")), "a");
    cluster_free(cluster);
}

TEST(a_copy_of_a_node_has_no_copy_of_its_holds)
{
    struct cluster *cluster = cluster_of(HELD);
    const struct node *copy = expand_node_like(cluster, cluster_host(cluster, ATOM("s"))->node, NULL);

    assert_null(copy->holds);
    assert_null(labels_find(copy->meta->annotations, ANNOTATION_HOLDS));
    cluster_free(cluster);
}

static bool wakes(struct cluster *cluster, const void *after, const char *pod)
{
    AUTO(whatif) whatif = whatif_begin(cluster);
    const void *before = cluster_current(cluster, after);

    cluster_put(cluster, after);
    struct change change = change_between(cluster, before, after);
    return change_may_help(&change, object_from_yaml(pod), PLUGIN_BIT(PLUGIN_RESOURCES_FIT));
}

TEST(an_end_or_a_use_wakes_and_a_renewal_does_not)
{
    struct cluster *cluster = cluster_of(HELD);
    const struct node *source = cluster_host(cluster, ATOM("s"))->node;
    struct hold_list renewed = *source->holds;
    const struct pod *small = object_from_yaml(POD_WITH("w", "web", "100m", "", "nodeName: a"));

    renewed.until_s += 10;
    assert_false(
        wakes(cluster, node_with_holds(source, hold_list_intern(&renewed)), NEW_POD("db", "1", "0")));
    assert_true(wakes(cluster, node_with_holds(source, NULL), NEW_POD("db", "2", "0")));
    assert_false(wakes(cluster, node_with_holds(source, NULL), NEW_POD("db", "3", "0")));
    assert_true(wakes(cluster, small, NEW_POD("db", "1900m", "0")));
    assert_false(wakes(cluster, small, NEW_POD("db", "2", "0")));
    cluster_free(cluster);
}

static const char *blame(const char *objects, const char *pod)
{
    struct cluster *cluster = cluster_of(objects);
    AUTO(profile) profile;
    AUTO(buffer) text = {0};

    profile_init(&profile);
    struct attempt attempt = attempt_begin(cluster, &profile, object_from_yaml(pod));
    assert_false(attempt_filter(&attempt));
    attempt_describe_obstacle(&attempt, &text);
    attempt_free(&attempt);
    cluster_free(cluster);
    return atom_text(atom_from(text.data));
}

TEST(a_hold_is_blamed_only_where_nothing_else_is_in_the_way)
{
    assert_string_equal(blame(HELD, NEW_POD("db", "2", "0")),
                        "Room on node a is held by the drain of s for ReplicaSet default/web");
    assert_string_equal(blame(HELD, NEW_POD("db", "3", "0")), "");
    assert_string_equal(
        blame(HELD, POD_WITH("new", "db", "2", "",
                             "topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: "
                             "DoNotSchedule}]")),
        "");
}

TEST(what_is_written_is_read_back)
{
    const struct hold_list *list = hold_list_read(atom_from(LIST_OF(
        HOLD_WITH("a", "web", "1500m", ", \"pod\": \"w\", \"priority\": -7, \"count\": 2, \"present\": 3"))));
    const struct hold *hold = list->holds[0];

    assert_null(list->problem);
    assert_int_equal(list->until_s, UNTIL_S);
    assert_int_equal(resources_get(hold->requests, RESOURCE_CPU), 1500);
    assert_true(hold->pod_name == ATOM("w") && hold->priority == -7 && hold->count == 2 &&
                hold->present == 3);
    assert_ptr_equal(hold_list_read(hold_list_text(list)), list);
}

TEST(what_is_bad_costs_only_itself)
{
    static const struct {
        const char *text, *problem;
        size_t kept;
    } rows[] = {
        {"{", "", 0},
        {"[]", "version", 0},
        {"{\"version\": 2}", "only version 1", 0},
        {"{\"version\": 1, \"owner\": \"drain\", \"holds\": [" HOLD("a", "web", "1") "]}", "until", 0},
        {"{" HEADING "}", "holds", 0},
        {LIST_OF("7," HOLD("a", "web", "1")), "holds[0]", 1},
        {LIST_OF(HOLD("a", "web", "1") "," HOLD("a", "web", "-1")), "negative", 1},
        {LIST_OF(HOLD_WITH("a", "web", "1", ", \"count\": -1") "," HOLD("a", "web", "1")), "count", 1},
        {LIST_OF(HOLD("a", "web", "1\", \"pods\": \"1")), "pods", 0},
    };
    AUTO(buffer) many = {0};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct hold_list *list = hold_list_read(atom_from(rows[i].text));
        assert_non_null(list->problem);
        assert_contains(list->problem, rows[i].problem);
        assert_int_equal(list_count(list->holds), rows[i].kept);
    }
    for (int i = 0; i < 1000; i++)
        buffer_add(&many, i ? "," HOLD("a", "web", "1") : HOLD("a", "web", "1"));
    assert_int_equal(list_count(hold_list_read(atom_format(LIST_OF("%s"), many.data))->holds), 1000);
    assert_null(hold_list_read(atom_format(LIST_OF("%s," HOLD("a", "web", "1")), many.data))->holds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pods_go_where_holds_allow),
        cmocka_unit_test(a_list_lapses_at_its_time),
        cmocka_unit_test(sealed_room_is_nobodys_until_the_whatif_ends),
        cmocka_unit_test(a_copy_of_a_node_has_no_copy_of_its_holds),
        cmocka_unit_test(an_end_or_a_use_wakes_and_a_renewal_does_not),
        cmocka_unit_test(a_hold_is_blamed_only_where_nothing_else_is_in_the_way),
        cmocka_unit_test(what_is_written_is_read_back),
        cmocka_unit_test(what_is_bad_costs_only_itself),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
