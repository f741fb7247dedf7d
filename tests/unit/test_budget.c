#include "engine/budget.h"
#include "support/manifests.h"
#include "support/unit.h"

#define OWNER(kind) "ownerReferences: [{apiVersion: apps/v1, kind: " kind ", name: web, controller: true}]"
#define POD(name, meta, spec, status)                                                                        \
    "{kind: Pod, metadata: {name: " name ", labels: {app: web}, " meta "}, spec: {" spec                     \
    "}, status: {" status "}},"
#define READY "phase: Running, conditions: [{type: Ready, status: 'True'}]"
#define REPLICA(name, status) POD(name, OWNER("ReplicaSet"), "nodeName: n1", status)
#define THREE REPLICA("a", READY) REPLICA("b", READY) REPLICA("c", READY)
#define WANTS(replicas) "{kind: ReplicaSet, metadata: {name: web}, spec: {replicas: " replicas "}},"

/* The caller frees it. */
static struct cluster *cluster_with(const char *objects, const char *rule, const char *status)
{
    struct cluster *cluster = cluster_new();

    cluster_put_yaml(
        cluster,
        atom_format(
            "[{kind: Node, metadata: {name: n1}}, %s {kind: PodDisruptionBudget, metadata: {name: b}, "
            "spec: {selector: {matchLabels: {app: web}}, %s}, %s}]",
            objects, rule, status));
    return cluster;
}

static const struct budget *budget_of(const struct cluster *cluster)
{
    return cluster->objects[KIND_BUDGET].items[0].value;
}

static const struct pod *pod_called(const struct cluster *cluster, atom name)
{
    return cluster_get(cluster, KIND_POD, budget_of(cluster)->meta->namespace, name);
}

static void check_state(const char *name, struct budget_state got, struct budget_state want)
{
    if (memcmp(&got, &want, sizeof got) != 0)
        fail_msg("%s: expected %d, desired %d, healthy %d, allowed %d", name, got.expected, got.desired,
                 got.healthy, got.allowed);
}

TEST(a_measure_and_a_filled_status_agree)
{
    static const struct {
        const char *name, *objects, *rule;
        struct budget_state want;
    } cases[] = {
        {"one to spare", THREE, "minAvailable: 2", {3, 2, 3, 1}},
        {"none to spare", THREE, "minAvailable: 3", {3, 3, 3, 0}},
        {"a percentage rounds up", THREE WANTS("3"), "minAvailable: 50%", {3, 2, 3, 1}},
        {"by the controller's replicas", THREE WANTS("4"), "maxUnavailable: 1", {4, 3, 3, 0}},
        {"by the pods of an absent controller", THREE, "maxUnavailable: 1", {3, 2, 3, 1}},
        {"of which one is terminating",
         THREE POD("d", OWNER("ReplicaSet") ", deletionTimestamp: '2023-11-14T22:13:20Z'", "nodeName: n1",
                   READY),
         "maxUnavailable: 1",
         {4, 3, 3, 0}},
        {"a pending pod is expected",
         THREE POD("d", OWNER("ReplicaSet"), "", ""),
         "maxUnavailable: 1",
         {4, 3, 3, 0}},
        {"a finished one is not", THREE REPLICA("d", "phase: Failed"), "maxUnavailable: 1", {3, 2, 3, 1}},
        {"daemons have no scale",
         POD("a", OWNER("DaemonSet"), "nodeName: n1", READY),
         "maxUnavailable: 1",
         {0, 0, 1, 0}},
        {"no rule", THREE, "", {0, 0, 3, 0}},
        {"no pods", "", "minAvailable: 1", {0, 1, 0, 0}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cluster *cluster = cluster_with(cases[i].objects, cases[i].rule, "");
        AUTO(map) standards = {0};
        check_state(cases[i].name, budget_measure(cluster, budget_of(cluster), &standards), cases[i].want);
        budgets_fill_status(cluster);

        const struct budget *filled = budget_of(cluster);
        assert_true(filled->has_status);
        check_state(atom_format("%s, filled", cases[i].name),
                    (struct budget_state){filled->expected_pods, filled->desired_healthy,
                                          filled->current_healthy, filled->disruptions_allowed},
                    cases[i].want);
        cluster_free(cluster);
    }
}

TEST(a_what_if_changes_the_healthy_but_not_the_expected)
{
    struct cluster *cluster = cluster_with(THREE, "maxUnavailable: 1", "");
    const struct budget *budget = budget_of(cluster);
    AUTO(map) standards = {0};

    check_state("before", budget_measure(cluster, budget, &standards), (struct budget_state){3, 2, 3, 1});
    cluster_remove(cluster, pod_called(cluster, ATOM("a")));

    struct budget_state after = budget_measure(cluster, budget, &standards);
    check_state("after", after, (struct budget_state){3, 2, 2, 0});
    assert_false(budget_never_allows(budget, after));
    cluster_free(cluster);
}

static const char *unready_in(struct cluster *cluster)
{
    const struct pod *pod = budget_unready_pod(cluster, budget_of(cluster));

    return pod ? pod->meta->name : "none";
}

TEST(the_unready_pod_that_is_named_is_the_first_as_pods_come_and_go)
{
    struct cluster *cluster =
        cluster_with(THREE POD("aa", "deletionTimestamp: '2023-11-14T22:13:20Z'", "nodeName: n1", "")
                         POD("ab", "", "", "") "{kind: Pod, metadata: {name: ac}, spec: {nodeName: n1}},",
                     "maxUnavailable: 1", "");

    assert_string_equal(unready_in(cluster), "none");
    cluster_put_yaml(cluster, "[" REPLICA("e", "") REPLICA("d", "") "]");
    assert_string_equal(unready_in(cluster), "d");
    {
        AUTO(whatif) whatif = whatif_begin(cluster);
        cluster_put_yaml(cluster, "[" REPLICA("b", "") REPLICA("f", "") "]");
        assert_string_equal(unready_in(cluster), "b");
    }
    assert_string_equal(unready_in(cluster), "d");
    cluster_put_yaml(cluster, "[" REPLICA("d", READY) "]");
    assert_string_equal(unready_in(cluster), "e");
    cluster_remove(cluster, pod_called(cluster, ATOM("e")));
    assert_string_equal(unready_in(cluster), "none");
    cluster_free(cluster);
}

TEST(now_is_what_the_status_says_if_there_is_one)
{
    static const struct {
        const char *name, *pod_status, *rule, *status;
        bool allows;
    } cases[] = {
        {"measured, with one to spare", READY, "minAvailable: 3", "", true},
        {"measured, with none", READY, "minAvailable: 4", "", false},
        {"spent by its status", READY, "minAvailable: 1",
         "status: {expectedPods: 4, currentHealthy: 1, desiredHealthy: 1}", false},
        {"allowed by its status", READY, "minAvailable: 4",
         "status: {expectedPods: 5, disruptionsAllowed: 1}", true},
        {"unready, and the rest are enough", "phase: Running", "minAvailable: 3", "", true},
        {"unready, and they are not", "phase: Running", "minAvailable: 4", "", false},
        {"unready, and always allowed", "phase: Running",
         "minAvailable: 4, unhealthyPodEvictionPolicy: AlwaysAllow", "", true},
        {"not started", "phase: Pending", "minAvailable: 4", "", true},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cluster *cluster = cluster_with(atom_format(THREE REPLICA("d", "%s"), cases[i].pod_status),
                                               cases[i].rule, cases[i].status);
        const struct budget *given = budget_of(cluster);
        if (budget_allows_now(cluster, given, pod_called(cluster, ATOM("d"))) != cases[i].allows)
            fail_msg("%s: want allows=%d", cases[i].name, cases[i].allows);
        budgets_fill_status(cluster);
        assert_int_equal(budget_of(cluster) == given, *cases[i].status != '\0');
        cluster_free(cluster);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_measure_and_a_filled_status_agree),
        cmocka_unit_test(a_what_if_changes_the_healthy_but_not_the_expected),
        cmocka_unit_test(the_unready_pod_that_is_named_is_the_first_as_pods_come_and_go),
        cmocka_unit_test(now_is_what_the_status_says_if_there_is_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
