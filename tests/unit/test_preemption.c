/* What berth adds to kube-scheduler's preemption: strict budgets, and giving up on a stuck victim. */
#include "engine/placement.h"
#include "support/manifests.h"
#include "support/unit.h"

#define DUE "2023-11-14T22:13:20Z"
#define DUE_S 1700000000

/* Each node has room for two pods, and the incoming pod needs one place. */
#define NODE(name) "{kind: Node, metadata: {name: " name "}, status: {allocatable: {pods: 2}}},"
#define POD_WITH(name, node, priority, meta, condition)                                                      \
    "{kind: Pod, metadata: {name: " name ", " meta "}, spec: {nodeName: " node ", priority: " priority       \
    "}, status: {conditions: [{status: 'True', " condition "}]}},"
#define POD(name, node, priority, app) POD_WITH(name, node, priority, "labels: {app: " app "}", "type: Ready")
#define FIXTURE(node) POD("fixture-" node, node, "100", "fixture")
#define BUDGET(selector, status)                                                                             \
    "{kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: " selector "}, status: {" status "}}" \
    ","
#define WEB "{matchLabels: {app: web}}"
#define SPENT "currentHealthy: 1, disruptionsAllowed: 0"
#define LEAVING                                                                                              \
    "deletionTimestamp: '" DUE "', deletionGracePeriodSeconds: 30, finalizers: [example.test/hold]"

struct row {
    const char *name;
    const char *cluster; /* objects, each followed by a comma */
    const char *outcome;
    bool strict;
    struct preemption_options options;
};

static atom outcome_of(const struct preemption *preemption)
{
    if (preemption->result == PREEMPTION_WAITING)
        return atom_format("wait for %s", preemption->awaited->meta->name);
    if (preemption->result != PREEMPTION_POSSIBLE)
        return preemption->barred_by_budget ? "barred by a budget" : "useless";

    const struct candidate *chosen = preemption_choose(preemption->candidates);
    assert_int_equal(list_count(chosen->victims), 1);
    return atom_format("evict %s", chosen->victims[0]->meta->name);
}

static void check_row(struct cluster *cluster, const struct row *row, const struct pod *pod)
{
    AUTO(profile) profile;

    profile_init(&profile);
    profile.strict_budgets = row->strict;
    cluster_put_yaml(cluster, atom_format("[%s]", row->cluster));

    AUTO(attempt) attempt = attempt_begin(cluster, &profile, pod);
    assert_false(attempt_filter(&attempt));
    AUTO(preemption) preemption = preemption_plan(&attempt, row->options, &(struct random){1});
    if (strcmp(outcome_of(&preemption), row->outcome) != 0)
        fail_msg("%s: want \"%s\", got \"%s\"", row->name, row->outcome, outcome_of(&preemption));
}

static void check_rows(const struct row *rows, size_t count, atom nominated_node)
{
    const struct pod *pod = object_from_yaml("{kind: Pod, metadata: {name: new}, spec: {priority: 50}}");

    for (const struct row *row = rows; row < rows + count; row++) {
        struct cluster *cluster = cluster_new();
        check_row(cluster, row, pod_nominated(pod, nominated_node));
        cluster_free(cluster);
    }
}

TEST(strict_budgets_are_never_broken)
{
#define ONE_WEB NODE("n1") FIXTURE("n1") POD("web", "n1", "0", "web")
    static const struct row rows[] = {
        {"by default a budget gives way", ONE_WEB BUDGET(WEB, SPENT), .outcome = "evict web"},
        {"a strict one holds", ONE_WEB BUDGET(WEB, SPENT), "barred by a budget", .strict = true},
        {"unless it allows one", ONE_WEB BUDGET(WEB, "currentHealthy: 1, disruptionsAllowed: 1"), "evict web",
         .strict = true},
        {"a status that still counts a pod that has gone",
         ONE_WEB BUDGET(WEB, "currentHealthy: 2, disruptionsAllowed: 1"), "barred by a budget",
         .strict = true},
        {"an empty selector protects every pod", ONE_WEB BUDGET("{}", SPENT), "barred by a budget",
         .strict = true},
        {"a pod that the budget has let go already",
         ONE_WEB BUDGET(WEB, SPENT ", disruptedPods: {web: '" DUE "'}"), "evict web", .strict = true},
        {"a pod that is leaving anyway",
         NODE("n1") FIXTURE("n1") POD_WITH("web", "n1", "0", "labels: {app: web}, " LEAVING, "type: Ready")
             BUDGET(WEB, SPENT),
         "evict web", .strict = true},
        {"a more important neighbour goes instead",
         NODE("n1") POD("web", "n1", "0", "web") POD("job", "n1", "9", "job") BUDGET(WEB, SPENT), "evict job",
         .strict = true},
        {"or a pod on another node",
         ONE_WEB NODE("n2") FIXTURE("n2") POD("job", "n2", "9", "job") BUDGET(WEB, SPENT), "evict job",
         .strict = true},
        {"no budget is blamed when there is no victim",
         NODE("n1") FIXTURE("n1") POD("web", "n1", "50", "web") BUDGET(WEB, SPENT), "useless",
         .strict = true},
    };

    check_rows(rows, COUNT_OF(rows), NULL);
}

#define VICTIM(name, node)                                                                                   \
    POD_WITH(name, node, "0", LEAVING, "type: DisruptionTarget, reason: PreemptionByScheduler")

TEST(a_preemptor_gives_up_on_a_stuck_victim_once)
{
#define AWAITED NODE("n1") FIXTURE("n1") VICTIM("old", "n1")
#define ANOTHER NODE("n2") FIXTURE("n2") POD("job", "n2", "9", "job")
    enum { STUCK_S = DUE_S + VICTIM_PATIENCE_S };
    static const struct row rows[] = {
        {"within the grace period", AWAITED ANOTHER, "wait for old", .options = {.now_s = DUE_S - 1}},
        {"at the end of its patience", AWAITED ANOTHER, "wait for old", .options = {.now_s = STUCK_S - 1}},
        {"stuck", AWAITED ANOTHER, "evict job", .options = {.now_s = STUCK_S}},
        {"stuck, a second time", AWAITED ANOTHER, "wait for old",
         .options = {.now_s = STUCK_S, .gave_up_once = true}},
        {"stuck, with no way round", AWAITED, "wait for old", .options = {.now_s = STUCK_S}},
        {"another stuck pod is no way round", AWAITED NODE("n2") FIXTURE("n2") VICTIM("older", "n2"),
         "wait for old", .options = {.now_s = STUCK_S}},
        {"nor is a second victim beside the first",
         NODE("n1") VICTIM("old", "n1") POD("job", "n1", "9", "job"), "wait for old",
         .options = {.now_s = STUCK_S}},
    };

    check_rows(rows, COUNT_OF(rows), ATOM("n1"));
}

TEST(a_stuck_victim_is_described_with_what_holds_it)
{
    struct cluster *cluster = cluster_new();
    AUTO(buffer) text = {0};

    cluster_put_yaml(cluster, "[" VICTIM("old", "n1") "]");
    victim_describe(cluster_get(cluster, KIND_POD, ATOM("default"), ATOM("old")), DUE_S + 45, &text);
    assert_string_equal(text.data,
                        "waiting for pod default/old to leave node n1: it has been terminating for 1m15s, "
                        "past its grace period of 30s, and has finalizer example.test/hold");
    cluster_free(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strict_budgets_are_never_broken),
        cmocka_unit_test(a_preemptor_gives_up_on_a_stuck_victim_once),
        cmocka_unit_test(a_stuck_victim_is_described_with_what_holds_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
