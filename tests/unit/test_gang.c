/* Gangs in the engine: each way to declare one, and what is decided for it. test_gang_search.c compares the
 * searches with trying everything. */
#include "engine/gang/gang.h"
#include "engine/holds.h"
#include "support/manifests.h"
#include "support/unit.h"

#define NODE_WITH(name, cpu, labels)                                                                         \
    "{kind: Node, metadata: {name: " name ", labels: {host: " name ", " labels                               \
    "}}, status: {allocatable: {cpu: " cpu ", pods: 9}}},"
#define NODE(name, labels) NODE_WITH(name, "4", labels)
#define POD_WITH(name, cpu, meta, spec, status)                                                              \
    "{kind: Pod, metadata: {name: " name ", " meta                                                           \
    "}, spec: {containers: [{resources: {requests: {cpu: " cpu "}}}], " spec "}, status: {" status "}},"
#define IN(group) "labels: {scheduling.x-k8s.io/pod-group: " group "}"
#define MEMBER_WITH(name, cpu, spec) POD_WITH(name, cpu, IN("g"), "priority: 10, " spec, "")
#define MEMBER(name) MEMBER_WITH(name, "4", "")
#define TWO MEMBER("g0") MEMBER("g1")
#define THREE TWO MEMBER("g2")
#define OTHER(name, cpu, node, meta)                                                                         \
    POD_WITH(name, cpu, meta, "nodeName: " node, "conditions: [{type: Ready, status: 'True'}]")
#define NAMED_GROUP(kind, name, annotations, spec)                                                           \
    "{kind: " kind ", metadata: {name: " name ", annotations: {" annotations "}}, spec: {" spec "}},"
#define COSCHEDULING "PodGroup.scheduling.x-k8s.io"
#define GROUP_WITH(minimum, annotations) NAMED_GROUP(COSCHEDULING, "g", annotations, "minMember: " minimum)
#define GROUP(minimum) GROUP_WITH(minimum, "")
#define REQUIRES(keys) "berth/topology-required: '" keys "'"
#define PREFERS(keys) "berth/topology-preferred: '" keys "'"
#define TERM(kind, key, labels)                                                                              \
    "affinity: {" kind ": {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " key              \
    ", labelSelector: {matchLabels: {" labels "}}}]}}"

struct row {
    const char *name;
    const char *cluster; /* objects, each followed by a comma. The pod g0 is asked about */
    const char *outcome; /* the nodes in order, and any victims; or part of the message */
    bool strict;
};

static atom names_of(struct pointers *names)
{
    AUTO(buffer) text = {0};

    VEC_SORT(*names, atoms_compare);
    VEC_EACH (name, *names) {
        buffer_separate(&text, " ");
        buffer_add(&text, *name);
    }
    return atom_from(text.data);
}

static atom outcome_of(struct cluster *cluster, const struct profile *profile)
{
    const struct pod *pod = cluster_get(cluster, KIND_POD, ATOM("default"), ATOM("g0"));
    struct decision_options options = {.preempt = true, .explain = true};
    AUTO(pointers) nodes = {0};
    AUTO(pointers) victims = {0};

    if (gang_is_forming(cluster, pod)) {
        AUTO(gang_plan) plan = gang_decide(cluster, profile, pod, options, false, &(struct random){1});
        if (plan.result < GANG_FITS_BY_PREEMPTION && !gang_plan_goes_alone(&plan))
            return plan.message;
        VEC_EACH (placement, plan.placements)
            pointers_add(&nodes, placement->host->name);
        EACH (victim, plan.victims)
            pointers_add(&victims, victim->meta->name);
    }
    if (nodes.count == 0) {
        struct decision alone = cluster_decide(cluster, profile, pod, options, &(struct random){1});
        if (!alone.host)
            return alone.message;
        pointers_add(&nodes, atom_format("alone on %s", alone.host->name));
        EACH (victim, alone.victims)
            pointers_add(&victims, victim->meta->name);
    }
    return victims.count ? atom_format("[%s] without [%s]", names_of(&nodes), names_of(&victims))
                         : atom_format("[%s]", names_of(&nodes));
}

static void check_rows(const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        struct cluster *cluster = cluster_new();
        AUTO(profile) profile;

        profile_init(&profile);
        profile.strict_budgets = row->strict;
        cluster_put_yaml(cluster, atom_format("[%s]", row->cluster));

        atom outcome = outcome_of(cluster, &profile);
        if (row->outcome[0] == '[' ? outcome != atom_from(row->outcome) : !strstr(outcome, row->outcome))
            fail_msg("%s: want \"%s\", got \"%s\"", row->name, row->outcome, outcome);
        cluster_free(cluster);
    }
}

#define CHECK(...)                                                                                           \
    const struct row rows[] = {__VA_ARGS__};                                                                 \
    check_rows(rows, COUNT_OF(rows))

#define N2 NODE("n1", "") NODE("n2", "")
#define PAIR(meta, spec) POD_WITH("g0", "4", meta, spec, "") POD_WITH("g1", "4", meta, spec, "")
#define OWN(spec)                                                                                            \
    NAMED_GROUP("PodGroup.scheduling.k8s.io", "g", "", spec) PAIR("", "schedulingGroup: {podGroupName: g}")
#define WORKLOAD                                                                                             \
    NAMED_GROUP("Workload.scheduling.k8s.io", "w", "",                                                       \
                "podGroups: [{name: p, policy: {gang: {minCount: 2}}}]")
#define OF_WORKLOAD(name, part, replica)                                                                     \
    POD_WITH(name, "4", "", "workloadRef: {name: w, podGroup: " part ", podGroupReplicaKey: " replica "}", "")
#define VOLCANO(spec) NAMED_GROUP("PodGroup.scheduling.volcano.sh", "g", "", spec)
#define TASK(name, cpu, role)                                                                                \
    POD_WITH(name, cpu, "annotations: {scheduling.k8s.io/group-name: g, volcano.sh/task-spec: " role "}",    \
             "", "")
#define JOB "ownerReferences: [{kind: Job, name: j, controller: true}]"
#define SIZED(size) "annotations: {berth/gang-size: '" size "'}"

TEST(each_declaration_makes_a_gang)
{
    CHECK(
        {"Coscheduling", N2 GROUP("2") TWO, "[n1 n2]", false},
        {"too few nodes", NODE("n1", "") GROUP("2") TWO,
         "gang default/g waits: 1 of 2 fit. For the next, g1: 0/1 nodes are available: 1 Insufficient cpu.",
         false},
        {"too few pods", N2 GROUP("3") TWO, "it needs 3 pods, and has 2", false},
        {"a gated pod", N2 GROUP("2") MEMBER("g0") MEMBER_WITH("g1", "1", "schedulingGates: [{name: kueue}]"),
         "has 1; 1 more are gated", false},
        {"Kubernetes", NODE("n1", "") OWN("schedulingPolicy: {gang: {minCount: 2}}"), "1 of 2 fit", false},
        {"a basic policy", NODE("n1", "") OWN("schedulingPolicy: {basic: {}}"), "[n1]", false},
        {"1.35", N2 WORKLOAD OF_WORKLOAD("g0", "p", "a") OF_WORKLOAD("g1", "p", "a"), "[n1 n2]", false},
        {"another replica", N2 WORKLOAD OF_WORKLOAD("g0", "p", "a") OF_WORKLOAD("g1", "p", "b"),
         "gang default/w/p/a waits: it needs 2", false},
        {"a Job", NODE("n1", "") PAIR(JOB ", " SIZED("2"), ""), "gang default/j waits: 1 of 2 fit", false},
        {"a role that is missing",
         N2 VOLCANO("minMember: 2, minTaskMember: {ps: 1}") TASK("g0", "1", "w") TASK("g1", "1", "w"),
         "needs 1 pods of role ps, and has 0", false},
        {"a role that does not fit",
         N2 VOLCANO("minMember: 2, minTaskMember: {ps: 1}") TASK("g0", "1", "w") TASK("g1", "1", "w")
             TASK("g2", "5", "ps"),
         "1 of 2 fit. For the next, g2", false},
        {"roles beyond the minimum",
         NODE("n1", "") VOLCANO("minMember: 1, minTaskMember: {ps: 2}") TASK("g0", "1", "w"), "[n1]", false},
        {"minResources that fit",
         NODE("n1", "") VOLCANO("minResources: {cpu: 4, limits.cpu: 9, count/pods: 99}") TASK("g0", "1", "w"),
         "[n1]", false},
        {"and that do not", NODE("n1", "") VOLCANO("minResources: {cpu: 4001m}") TASK("g0", "1", "w"),
         "minResources asks for 4001m cpu, and the cluster has room for 4", false});
}

TEST(an_unsound_group_gives_its_pods_the_reason)
{
    CHECK({"missing", N2 TWO, "PodGroup.scheduling.x-k8s.io default/g was not found", false},
          {"a word for a number", N2 GROUP("many") TWO, "spec.minMember: expected a number", false},
          {"negative", N2 GROUP("-1") TWO, "spec.minMember", false},
          {"no policy", N2 OWN(""), "expected basic or gang", false},
          {"composite", N2 OWN("schedulingPolicy: {basic: {}}, parentCompositePodGroupName: p"), "composite",
           false},
          {"no such part", N2 WORKLOAD OF_WORKLOAD("g0", "q", "a"), "has no group \"q\"", false},
          {"a bad size", N2 PAIR(JOB ", " SIZED("2x"), ""), "is \"2x\", and not a number", false},
          {"no controller", N2 PAIR(SIZED("2"), ""), "this pod has none", false},
          {"a bad key", N2 GROUP_WITH("2", REQUIRES("rack,")) TWO, "not a list of at most 16 label keys",
           false});
}

#define AT(block, rack) "block: " block ", rack: " rack
#define RACKS                                                                                                \
    NODE("a1", AT("x", "a"))                                                                                 \
    NODE("b1", AT("x", "b"))                                                                                 \
    NODE("b2", AT("x", "b"))                                                                                 \
    NODE("c1", AT("z", "c")) NODE("c2", AT("z", "c")) NODE("c3", AT("z", "c")) NODE("c4", AT("z", "c"))
#define SAME_NAMES NODE("x1", AT("x", "a")) NODE("z1", AT("z", "a"))
#define RUNS_ON(node) POD_WITH("g9", "4", IN("g"), "nodeName: " node, "startTime: '2024-01-01T00:00:00Z'")

TEST(a_gang_takes_the_tightest_domain_that_holds_it)
{
    CHECK({"required", RACKS GROUP_WITH("2", REQUIRES("rack")) TWO, "[b1 b2]", false},
          {"on the pods",
           RACKS GROUP("2") MEMBER("g0")
               POD_WITH("g1", "4", IN("g") ", annotations: {" REQUIRES("rack") "}", "", ""),
           "[b1 b2]", false},
          {"a whole path", SAME_NAMES GROUP_WITH("2", REQUIRES("block, rack")) TWO,
           "1 of 2 fit, at best in block=x,rack=a", false},
          {"no node has the label", N2 GROUP_WITH("2", REQUIRES("rack")) TWO,
           "2 node(s) didn't match the gang's topology", false},
          {"preferred, and none has it", N2 GROUP_WITH("2", PREFERS("rack")) TWO, "[n1 n2]", false},
          {"one level up",
           NODE("a1", AT("x", "a")) NODE("b1", AT("x", "b")) NODE("c1", AT("z", "c")) NODE("d1", AT("w", "d"))
               GROUP_WITH("2", PREFERS("rack,block")) TWO,
           "[a1 b1]", false},
          {"the fewest racks",
           NODE("a1", "rack: a") NODE("b1", "rack: b") NODE("b2", "rack: b") NODE_WITH("c1", "3", "rack: c")
               GROUP_WITH("3", PREFERS("rack")) THREE,
           "[a1 b1 b2]", false},
          {"of equal racks, that in the tighter block",
           NODE("a1", AT("x", "a")) NODE("b1", AT("x", "b")) NODE("c1", AT("z", "c"))
               GROUP_WITH("1", REQUIRES("block,rack")) MEMBER("g0"),
           "[c1]", false},
          {"room for the surplus too",
           NODE("a1", "rack: a") NODE("b1", "rack: b") NODE("b2", "rack: b") GROUP_WITH("1", REQUIRES("rack"))
               TWO,
           "[b1 b2]", false},
          {"the surplus stays with it", RACKS GROUP_WITH("1", REQUIRES("rack")) RUNS_ON("b1") MEMBER("g0"),
           "[alone on b2]", false},
          {"or waits", RACKS GROUP_WITH("1", REQUIRES("rack")) RUNS_ON("a1") MEMBER("g0"),
           "6 node(s) didn't match the gang's topology", false},
          {"and prefers to", RACKS GROUP_WITH("1", PREFERS("rack")) RUNS_ON("b1") MEMBER("g0"),
           "[alone on b2]", false});
}

#define NEEDS(cpu, annotations) NAMED_GROUP(COSCHEDULING, "g", annotations, "minResources: {cpu: " cpu "}")
#define SMALL_AND_LARGE NODE("a1", "rack: a") NODE_WITH("b1", "9", "rack: b")

TEST(min_resources_must_be_in_the_domain)
{
    CHECK({"required", SMALL_AND_LARGE NEEDS("8", REQUIRES("rack")) MEMBER("g0"), "[b1]", false},
          {"preferred", SMALL_AND_LARGE NEEDS("8", PREFERS("rack")) MEMBER("g0"), "[b1]", false},
          {"only the cluster has them", SMALL_AND_LARGE NEEDS("10", REQUIRES("rack")) MEMBER("g0"),
           "minResources asks for 10 cpu, and rack=b has room for 9", false},
          {"nobody is preempted in a domain that is too small",
           NODE("a1", "rack: a") NODE("b1", "rack: b") OTHER("x", "4", "a1", "") OTHER("y", "4", "b1", "")
               NEEDS("8", REQUIRES("rack")) MEMBER("g0"),
           "0 of 1 fit", false},
          {"pods that do not fit are counted all the same",
           NODE("n1", "") NAMED_GROUP(COSCHEDULING, "g", "", "minMember: 2, minResources: {cpu: 8}") TWO,
           "1 of 2 fit", false});
}

#define REQUIRING(name, keys) POD_WITH(name, "4", IN("g") ", annotations: {" REQUIRES(keys) "}", "", "")
#define TWO_RACKS_IN_A_BLOCK NODE("a1", AT("x", "a")) NODE("b1", AT("x", "b"))

TEST(declarations_that_differ_are_all_kept)
{
    CHECK({"the group's keys and a pod's",
           TWO_RACKS_IN_A_BLOCK GROUP_WITH("2", REQUIRES("block")) MEMBER("g0") REQUIRING("g1", "rack"),
           "at best in block=x,rack=a", false},
          {"two pods' keys", TWO_RACKS_IN_A_BLOCK GROUP("2") REQUIRING("g0", "block") REQUIRING("g1", "rack"),
           "at best in block=x,rack=a", false},
          {"two sizes",
           NODE("n1", "") POD_WITH("g0", "4", JOB ", " SIZED("1"), "", "")
               POD_WITH("g1", "4", JOB ", " SIZED("2"), "", ""),
           "1 of 2 fit", false},
          {"a group that never preempts, and its surplus",
           N2 OTHER("x", "4", "n2", "")
               NAMED_GROUP("PodGroup.scheduling.k8s.io", "g", "",
                           "schedulingPolicy: {gang: {minCount: 1}}, preemptionPolicy: Never")
                   POD_WITH("g0", "4", "", "priority: 10, schedulingGroup: {podGroupName: g}", "") POD_WITH(
                       "g1", "4", "", "priority: 10, nodeName: n1, schedulingGroup: {podGroupName: g}", ""),
           "preemptionPolicy=Never", false});
}

#define SUCCEEDED(name, meta) POD_WITH(name, "4", IN("g") ", " meta, "nodeName: n1", "phase: Succeeded")

TEST(a_gang_that_has_begun_is_finished_or_mended)
{
    CHECK({"half bound", N2 GROUP("3") MEMBER_WITH("g9", "4", "nodeName: n1") TWO, "1 of 2 fit", false},
          {"two replacements, and room for one", N2 GROUP("3") RUNS_ON("n1") TWO, "[alone on n2]", false},
          {"one of two replacements", N2 GROUP("3") RUNS_ON("n1") MEMBER("g0"), "[alone on n2]", false},
          {"the others have succeeded", NODE("n1", "") GROUP("2") SUCCEEDED("g9", "") MEMBER("g0"), "[n1]",
           false},
          {"in an earlier run", NODE("n1", "") GROUP("2") SUCCEEDED("g9", JOB) MEMBER("g0"), "needs 2 pods",
           false},
          {"and all are back", NODE("n1", "") GROUP("2") SUCCEEDED("g9", "") TWO, "1 of 2 fit", false});
}

#define TOGETHER(name) MEMBER_WITH(name, "4", TERM("podAffinity", "rack", "scheduling.x-k8s.io/pod-group: g"))
#define FOLLOWER(name) MEMBER_WITH(name, "3", TERM("podAffinity", "rack", "lead: it"))
#define LEADER POD_WITH("g1", "1", "labels: {scheduling.x-k8s.io/pod-group: g, lead: it}", "", "")

TEST(members_may_need_each_other)
{
    CHECK({"all in one rack",
           NODE_WITH("a1", "7", "rack: a") NODE("b1", "rack: b") NODE("b2", "rack: b") GROUP("2")
               TOGETHER("g0") TOGETHER("g1"),
           "[b1 b2]", false},
          {"near a leader",
           NODE_WITH("a1", "3", "rack: a") NODE_WITH("b1", "3", "rack: b") NODE_WITH("b2", "1", "rack: b")
               GROUP("2") FOLLOWER("g0") LEADER,
           "[b1 b2]", false});
}

#define BUDGET(allowed)                                                                                      \
    "{kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: {matchLabels: {app: db}}}, status: "  \
    "{currentHealthy: 2, disruptionsAllowed: " allowed "}},"
#define DB(name, node) OTHER(name, "4", node, "labels: {app: db}")
#define HALVES(node) OTHER(node "a", "2", node, "") OTHER(node "b", "2", node, "")
#define RIVAL(minimum) NAMED_GROUP(COSCHEDULING, "r", "", "minMember: " minimum)
#define N3 N2 NODE("n3", "")
#define TRIO OTHER("r1", "4", "n1", IN("r")) OTHER("r2", "0", "n2", IN("r")) OTHER("r3", "0", "n2", IN("r"))
#define SINGLE POD_WITH("g0", "4", "", "priority: 10", "")
#define KEEPER(node) POD_WITH("keeper", "4", "", "priority: 10, nodeName: " node, "")

TEST(preemption_is_for_the_whole_gang_and_takes_the_fewest)
{
    CHECK({"not at all", N2 HALVES("n1") KEEPER("n2") GROUP("2") TWO, "0 of 2 fit", false},
          {"only for the minimum", N2 HALVES("n1") DB("d", "n2") GROUP("1") TWO, "[n2] without [d]", false},
          {"a later node with a lesser pod",
           N2 OTHER("a", "4", "n1", "") POD_WITH("b", "4", "", "priority: -1, nodeName: n2", "") GROUP("1")
               MEMBER("g0"),
           "[n2] without [b]", false},
          {"a later node with a larger pod",
           N2 HALVES("n1") OTHER("small", "1", "n2", "") OTHER("large", "3", "n2", "") GROUP("1")
               MEMBER_WITH("g0", "3", ""),
           "[n2] without [large]", false},
          {"never", NODE("n1", "") HALVES("n1") GROUP("1") MEMBER_WITH("g0", "4", "preemptionPolicy: Never"),
           "0 of 1 fit", false},
          {"a budget across nodes", N3 DB("d1", "n1") DB("d2", "n2") BUDGET("1") HALVES("n3") GROUP("2") TWO,
           "[n1 n3] without [d1 n3a n3b]", false},
          {"broken as a last resort", N2 DB("d1", "n1") DB("d2", "n2") BUDGET("1") GROUP("2") TWO,
           "[n1 n2] without [d1 d2]", false},
          {"unless it is strict", N2 DB("d1", "n1") DB("d2", "n2") BUDGET("1") GROUP("2") TWO, "0 of 2 fit",
           true},
          {"what is in the way is not room",
           NODE("n1", "") OTHER("d", "0", "n1", "labels: {app: db}") OTHER("e", "0", "n1", "") GROUP("1")
               MEMBER_WITH("g0", "1", TERM("podAntiAffinity", "host", "app: db")),
           "[n1] without [d]", false},
          {"nor on its node",
           NODE("n1", "rack: a") NODE_WITH("n2", "0", "rack: a") OTHER("d", "0", "n2", "labels: {app: db}")
               OTHER("e", "0", "n2", "") GROUP("1")
                   MEMBER_WITH("g0", "1", TERM("podAntiAffinity", "rack", "app: db")),
           "[n1] without [d]", false});
}

TEST(a_victim_gang_counts_whole)
{
    CHECK({"dearer than two pods", N2 TRIO RIVAL("3") HALVES("n2") GROUP("1") MEMBER("g0"),
           "[n2] without [n2a n2b]", false},
          {"it goes whole", N2 TRIO RIVAL("3") KEEPER("n2") GROUP("1") MEMBER("g0"),
           "[n1] without [r1 r2 r3]", false},
          {"its surplus goes alone", N2 TRIO RIVAL("2") HALVES("n2") GROUP("1") MEMBER("g0"),
           "[n1] without [r1]", false},
          {"and is paid for once",
           N3 NODE("n4", "") OTHER("r1", "4", "n1", IN("r")) OTHER("r2", "4", "n2", IN("r"))
               OTHER("r3", "0", "n2", IN("r")) RIVAL("3") HALVES("n3") HALVES("n4") GROUP("2") TWO,
           "[n1 n2] without [r1 r2 r3]", false},
          {"for a single pod too", N2 TRIO RIVAL("3") HALVES("n2") SINGLE, "[alone on n2] without [n2a n2b]",
           false},
          {"which takes all of it", N2 TRIO RIVAL("3") KEEPER("n2") SINGLE,
           "[alone on n1] without [r1 r2 r3]", false},
          {"unless a part is too important",
           N2 OTHER("r1", "4", "n1", IN("r")) POD_WITH("r2", "4", IN("r"), "priority: 10, nodeName: n2", "")
               RIVAL("2") SINGLE,
           "No preemption victims", false});
}

/* The held nodes, once the list is on the pod. */
static atom hold(struct cluster *cluster, const struct profile *profile)
{
    const struct pod *pod = cluster_get(cluster, KIND_POD, ATOM("default"), ATOM("g0"));
    LIST(hold) holds = gang_choose_holds(cluster, profile, pod, &(struct random){1});
    AUTO(pointers) names = {0};

    cluster_put(cluster,
                pod_with_holds(pod, hold_list_intern(&(struct hold_list){HOLD_FOR_GANG, holds, NULL, 100})));
    EACH (each, holds)
        pointers_add(&names, each->node_name);
    return names_of(&names);
}

static bool fits(struct cluster *cluster, const struct profile *profile, const char *pod)
{
    return cluster_decide(cluster, profile, object_from_yaml(atom_from_bytes(pod, strlen(pod) - 1)),
                          (struct decision_options){0}, &(struct random){1})
        .host;
}

#define PEER(name, cpu, node, meta) POD_WITH(name, cpu, meta, "priority: 10, nodeName: " node, "")

TEST(room_is_held_where_it_comes_soonest_and_only_as_much_as_is_needed)
{
    struct cluster *cluster = cluster_new();
    AUTO(profile) profile;

    profile_init(&profile);
    cluster_put_yaml(cluster, "[" NODE_WITH("n1", "5", "") NODE("n2", "") NODE("n3", "") GROUP("2") TWO PEER(
                                  "a", "4", "n2", "") PEER("b", "2", "n3", "") PEER("c", "2", "n3", "") "]");
    assert_string_equal(hold(cluster, &profile), "n1 n2");
    assert_true(fits(cluster, &profile, POD_WITH("small", "1", "", "priority: 10", "")));
    assert_false(fits(cluster, &profile, POD_WITH("large", "2", "", "priority: 10", "")));
    assert_true(fits(cluster, &profile, POD_WITH("urgent", "2", "", "priority: 11", "")));

    cluster_put_yaml(cluster,
                     "[" PEER("a", "2", "n2", "") PEER("d", "1", "n2", "") PEER("e", "1", "n2", "") "]");
    assert_string_equal(hold(cluster, &profile), "n1 n2"); /* what has come free is not given up */

    cluster_put_yaml(cluster,
                     "[" PEER("a", "0", "n2", "") PEER("d", "0", "n2", "") PEER("e", "0", "n2", "") "]");
    assert_string_equal(outcome_of(cluster, &profile), "[n1 n2]");
    holds_lapse(cluster, 100);
    assert_true(fits(cluster, &profile, POD_WITH("large", "4", "", "", "")));

    cluster_put_yaml(
        cluster,
        "[" PEER("a", "1", "n2",
                 "ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: d, controller: true}]")
            NODE_WITH("n3", "3", "") "]");
    assert_null(hold(cluster, &profile));
    cluster_free(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_declaration_makes_a_gang),
        cmocka_unit_test(an_unsound_group_gives_its_pods_the_reason),
        cmocka_unit_test(a_gang_takes_the_tightest_domain_that_holds_it),
        cmocka_unit_test(min_resources_must_be_in_the_domain),
        cmocka_unit_test(declarations_that_differ_are_all_kept),
        cmocka_unit_test(a_gang_that_has_begun_is_finished_or_mended),
        cmocka_unit_test(members_may_need_each_other),
        cmocka_unit_test(preemption_is_for_the_whole_gang_and_takes_the_fewest),
        cmocka_unit_test(a_victim_gang_counts_whole),
        cmocka_unit_test(room_is_held_where_it_comes_soonest_and_only_as_much_as_is_needed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
