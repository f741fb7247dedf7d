/* The rules that differ between Kubernetes releases. The numbers are worked out by hand from each release's
 * formula. */
#include "engine/attempt.h"
#include "engine/placement.h"
#include "engine/plugins/plugins.h"
#include "support/manifests.h"
#include "support/unit.h"

#define NODE(name, spec, status)                                                                             \
    "{kind: Node, metadata: {name: " name ", labels: {host: " name "}}, spec: {" spec "}, status: {" status  \
    " allocatable: {cpu: 4, memory: 4Gi, pods: 9}}},"
#define N1 NODE("n1", "", "")
#define POD(spec, status) "{kind: Pod, metadata: {name: new}, spec: {" spec "}, status: {" status "}}"
#define ASKS(requests) "containers: [{name: a, resources: {requests: {" requests "}}}],"
#define ON_N1(spec) "{kind: Pod, metadata: {name: old}, spec: {nodeName: n1," spec "}},"

static struct cluster *cluster_at(struct features features, const char *objects)
{
    struct cluster *cluster = cluster_new();

    cluster->features = features;
    cluster_put_yaml(cluster, atom_format("[%s]", objects));
    return cluster;
}

static struct features release(int minor)
{
    return (struct features){.found_release = minor};
}

static struct features gated(int minor, const char *gate, bool on)
{
    struct features features = release(minor);

    assert_true(features_switch(&features, gate, on));
    return features;
}

/* The chosen node, or why there is none. */
static atom outcome(struct features features, const char *objects, const char *pod)
{
    struct cluster *cluster = cluster_at(features, objects);
    AUTO(profile) profile;

    profile_init(&profile);
    struct decision decision =
        cluster_decide(cluster, &profile, object_from_yaml(pod), (struct decision_options){.explain = true},
                       &(struct random){1});
    atom text = decision.host ? decision.host->name : decision.message;
    cluster_free(cluster);
    return text;
}

static int32_t score_by(struct cluster *cluster, const struct profile *profile, enum plugin_id id,
                        const char *pod)
{
    AUTO(attempt) attempt = attempt_begin(cluster, profile, object_from_yaml(pod));
    size_t slot = cluster_host(cluster, ATOM("n1"))->slot;

    attempt.thorough = true;
    attempt_filter(&attempt);
    assert_true(bitset_has(attempt.fits, slot));
    attempt_score(&attempt);
    return attempt.scores[id][slot];
}

static int32_t score_on_n1(struct features features, enum plugin_id id, const char *objects, const char *pod)
{
    struct cluster *cluster = cluster_at(features, objects);
    AUTO(profile) profile;

    profile_init(&profile);
    int32_t score = score_by(cluster, &profile, id, pod);
    cluster_free(cluster);
    return score;
}

#define assert_says(text, part) assert_non_null(strstr(text, part))

TEST(a_release_is_read_from_any_spelling_of_its_version)
{
    static const struct {
        const char *text;
        int release;
    } cases[] = {{"1.35", 35},
                 {"v1.29.4", 29},
                 {"v1.31.0-eks-a737599", 31},
                 {"1.30+", 30},
                 {"1.", 0},
                 {"2.35", 0},
                 {"35", 0},
                 {"1.35x", 0},
                 {"1.-3", 0},
                 {"1.99999999999999999999", 0},
                 {"", 0},
                 {NULL, 0}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (release_parse(cases[i].text) != cases[i].release)
            fail_msg("%s: want %d", atom_text(cases[i].text), cases[i].release);
    }
}

TEST(the_users_choices_win_over_the_clusters_release)
{
    struct features features = {0};

    assert_false(feature_is_on(&features, FEATURE_NOMINATION_BEFORE_BIND));
    features.found_release = 35;
    assert_true(feature_is_on(&features, FEATURE_NOMINATION_BEFORE_BIND));
    features.chosen_release = 34;
    assert_false(feature_is_on(&features, FEATURE_NOMINATION_BEFORE_BIND));
    assert_true(features_switch(&features, "NominatedNodeNameForExpectation", false));
    assert_true(features_switch(&features, "NominatedNodeNameForExpectation", true));
    assert_true(feature_is_on(&features, FEATURE_NOMINATION_BEFORE_BIND));
    assert_false(features_switch(&features, "Nominated", true));
}

TEST(balance_is_scored_as_each_release_does)
{
    const enum plugin_id id = PLUGIN_BALANCED_ALLOCATION;
    const char *lopsided = N1 ON_N1(ASKS("cpu: 2")); /* 75 without the pod */

    assert_int_equal(score_on_n1(release(35), id, lopsided, POD(ASKS("memory: 2Gi"), "")), 100);
    assert_int_equal(score_on_n1(release(36), id, lopsided, POD(ASKS("memory: 2Gi"), "")), 87);
    assert_int_equal(score_on_n1(release(35), id, lopsided, POD(ASKS("cpu: 2"), "")), 50);
    assert_int_equal(score_on_n1(release(36), id, lopsided, POD(ASKS("cpu: 2"), "")), 62);
    assert_int_equal(score_on_n1(release(32), id, lopsided, POD(ASKS(""), "")), 75);
    assert_int_equal(score_on_n1(release(33), id, lopsided, POD(ASKS(""), "")), 0);
    assert_int_equal(score_on_n1(release(36), id, lopsided, POD(ASKS(""), "")), 0);
}

TEST(images_count_as_in_each_release)
{
    const enum plugin_id id = PLUGIN_IMAGE_LOCALITY;
    const char *node = NODE("n1", "", "images: [{names: ['model:latest'], sizeBytes: 524288000}],");
    const char *mounts =
        POD("containers: [{image: app}], volumes: [{name: m, image: {reference: model}}]", "");
    const char *inits = POD("containers: [{image: app}], initContainers: [{image: model}]", "");

    assert_int_equal(score_on_n1(release(35), id, node, mounts), 0);
    assert_int_equal(score_on_n1(release(36), id, node, mounts), 48); /* (500 - 23) / (1000 - 23) */
    assert_int_equal(score_on_n1(release(37), id, node, mounts), 24); /* (500 - 23) / (2000 - 23) */
    assert_int_equal(score_on_n1(release(29), id, node, inits), 0);
    assert_int_equal(score_on_n1(release(30), id, node, inits), 24);
}

TEST(a_node_must_declare_what_the_pod_implies)
{
#define RULE(action) "[{restartPolicy: Never, restartPolicyRules: [{action: " action "}]}]"
    static const struct {
        const char *spec, *feature;
    } cases[] = {
        {"containers: " RULE("RestartAllContainers"), "RestartAllContainersOnContainerExits"},
        {"initContainers: " RULE("RestartAllContainers"), "RestartAllContainersOnContainerExits"},
        {"hostNetwork: true, hostUsers: false", "UserNamespacesHostNetworkSupport"},
        {"containers: [{volumeMounts: [{name: a}, {name: b, bindMountOptions: [noexec]}]}]",
         "VolumeBindMountOptions"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        atom pod = atom_format(POD("%s", ""), cases[i].spec);
        atom both = atom_format(N1 NODE("n2", "", "declaredFeatures: [Other, %s],"), cases[i].feature);
        assert_says(outcome(release(34), N1, pod), "1 node(s) didn't match Pod's required features");
        assert_string_equal(outcome(release(36), both, pod), "n2");
        assert_string_equal(outcome(gated(36, "NodeDeclaredFeatures", false), N1, pod), "n1");
    }
    assert_string_equal(outcome(release(36), N1, POD("hostNetwork: true, containers: " RULE("Restart"), "")),
                        "n1");
    assert_string_equal(outcome(release(36), N1, POD("hostUsers: false", "")), "n1");
}

TEST(a_newly_declared_feature_wakes_the_pod)
{
    struct cluster *cluster = cluster_at(release(36), NODE("n1", "", "declaredFeatures: [A],"));
    struct change change = change_between(cluster, object_from_yaml(atom_from_bytes(N1, strlen(N1) - 1)),
                                          cluster_host(cluster, ATOM("n1"))->node);
    const struct pod *pod = object_from_yaml(POD("", ""));

    assert_true(change_may_help(&change, pod, PLUGIN_BIT(PLUGIN_DECLARED_FEATURES)));
    assert_false(change_may_help(&change, pod, PLUGIN_BIT(PLUGIN_RESOURCES_FIT)));
    cluster_free(cluster);
}

TEST(tolerations_compare_numbers)
{
    static const struct {
        const char *taint, *comparison, *bound;
        bool tolerated;
    } cases[] = {
        {"950", "Gt", "900", true},
        {"900", "Gt", "900", false},
        {"1000", "Gt", "900", true},
        {"-5", "Lt", "0", true},
        {"5", "Lt", "5", false},
        {"950", "Lt", "900", false},
        {"0950", "Gt", "900", false},
        {"950", "Gt", "+9", false},
        {"high", "Lt", "9", false},
        {"", "Lt", "9", false},
        {"9223372036854775807", "Gt", "9", true},
        {"9223372036854775808", "Gt", "9", false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        atom node = atom_format(NODE("n1", "taints: [{key: sla, value: '%s', effect: NoSchedule}]", ""),
                                cases[i].taint);
        atom pod = atom_format(POD("tolerations: [{key: sla, operator: %s, value: '%s'}]", ""),
                               cases[i].comparison, cases[i].bound);
        if ((outcome(release(34), node, pod) == ATOM("n1")) != cases[i].tolerated)
            fail_msg("%s %s %s: want %d", cases[i].taint, cases[i].comparison, cases[i].bound,
                     cases[i].tolerated);
    }
}

TEST(a_resize_holds_the_room_that_each_release_counts)
{
#define CPU(amount) "resources: {requests: {cpu: " amount "}}"
#define HAS(allocated, actual) "allocatedResources: {cpu: " allocated "}, " CPU(actual)
#define TWO(a, b) "containers: [{name: a, " CPU(a) "}, {name: b, " CPU(b) "}],"
#define INFEASIBLE "conditions: [{type: PodResizePending, status: 'True', reason: Infeasible}],"
#define TRADING "containerStatuses: [{name: a, " HAS("1", "1") "}, {name: b, " HAS("3", "3") "}],"
#define CLAIMED(fields) "nodeAllocatableResourceClaimStatuses: [{containers: [a, b], " fields "}]"
    static const struct {
        const char *name, *pod;
        int64_t before_37, from_37; /* cpus */
    } cases[] = {
        {"settled", POD(TWO("1", "3"), TRADING), 4, 4},
        {"containers trade cpu", POD(TWO("3", "1"), TRADING), 6, 4},
        {"a refused resize", POD(TWO("30", "1"), INFEASIBLE TRADING), 4, 4},
        {"the pod's own totals", POD(TWO("1", "1"), HAS("2", "5")), 2, 5},
        {"a plain init container shrinks",
         POD(TWO("1", "1") "initContainers: [{name: i, " CPU("1") "}]",
             "initContainerStatuses: [{name: i, " HAS("7", "7") "}]"),
         2, 7},
        {"allocated to a container that waits",
         POD(TWO("1", "1"), "containerStatuses: [{name: a, allocatedResources: {cpu: 2}}]"), 2, 3},
        {"pod level, growing", POD(CPU("5"), HAS("2", "1")), 5, 5},
        {"pod level, shrinking", POD(CPU("1"), HAS("1", "3")), 3, 3},
        {"pod level, allocated", POD(CPU("1"), HAS("4", "3")), 4, 4},
        {"pod level, refused", POD(CPU("100") ", overhead: {cpu: 1}", INFEASIBLE HAS("1", "1")), 2, 2},
        {"pod level, not yet reported", POD(CPU("1"), "allocatedResources: {cpu: 4}"), 1, 1},
        {"through a claim of 1.36", POD(TWO("1", "1"), CLAIMED("resources: {cpu: 4}")), 6, 6},
        {"through a claim of 1.37",
         POD(TWO("1", "1"),
             CLAIMED(
                 "mapping: [{name: cpu, quantity: 4}], overhead: [{name: cpu, perPod: 1, perContainer: 1}]")),
         9, 9},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int minor = 36; minor <= 37; minor++) {
            struct features features = release(minor);
            int64_t got =
                shape_amount(pod_counted_by(object_from_yaml(cases[i].pod), &features)->shape, RESOURCE_CPU);
            if (got != 1000 * (minor == 37 ? cases[i].from_37 : cases[i].before_37))
                fail_msg("%s, in 1.%d: got %dm", cases[i].name, minor, (int)got);
        }
    }
}

#define DRIVER(spec) "{kind: CSIDriver, metadata: {name: disks}, spec: {" spec "}},"
#define CLASS(name)                                                                                          \
    "{kind: StorageClass, metadata: {name: " name                                                            \
    "}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer},"
#define CLAIM(name, class, size)                                                                             \
    "{kind: PersistentVolumeClaim, metadata: {name: " name                                                   \
    "}, spec: {storageClassName: " class ", resources: {requests: {storage: " size "}}}},"
#define MOUNT(name) "{name: " name ", persistentVolumeClaim: {claimName: " name "}},"

TEST(a_driver_may_insist_on_being_installed)
{
#define INSISTS DRIVER("preventPodSchedulingIfMissing: true") CLASS("fast") CLAIM("a", "fast", "1Gi") N1
#define INSTALLED(driver) "{kind: CSINode, metadata: {name: n1}, spec: {drivers: [{name: " driver "}]}},"
    const char *pod = POD("volumes: [" MOUNT("a") "]", "");

    assert_says(outcome(release(37), INSISTS, pod), "1 disks CSI driver is not installed on the node");
    assert_says(outcome(release(35), INSISTS INSTALLED("other"), pod), "is not installed");
    assert_string_equal(outcome(release(37), INSISTS INSTALLED("disks"), pod), "n1");
    assert_string_equal(outcome(gated(37, "VolumeLimitScaling", false), INSISTS, pod), "n1");
    assert_string_equal(outcome(release(37), DRIVER("") CLASS("fast") CLAIM("a", "fast", "1Gi") N1, pod),
                        "n1");
}

#define POOL(class, host, size)                                                                              \
    "{kind: CSIStorageCapacity, metadata: {name: " class host                                                \
        "}, storageClassName: " class ", capacity: " size                                                    \
                                      ", maximumVolumeSize: 50Gi, nodeTopology: {matchLabels: {host: " host  \
                                      "}}},"
#define VOLUME(name, size)                                                                                   \
    "{kind: PersistentVolume, metadata: {name: " name                                                        \
    "}, spec: {storageClassName: fast, capacity: {storage: " size "}}},"
#define STORAGE                                                                                              \
    N1 NODE("n2", "", "") DRIVER("storageCapacity: true") CLASS("fast") CLASS("slow")                        \
        POOL("fast", "n1", "100Gi") POOL("fast", "n2", "900Gi") POOL("slow", "n1", "200Gi")                  \
            CLAIM("a", "fast", "10Gi") CLAIM("b", "fast", "20Gi") CLAIM("c", "slow", "10Gi")

TEST(storage_is_scored_by_the_share_of_each_class_that_is_used)
{
    static const struct {
        const char *name, *objects, *mounts;
        int32_t score;
    } cases[] = {
        {"one claim", STORAGE, MOUNT("a"), 90},
        {"claims share a pool", STORAGE, MOUNT("a") MOUNT("b"), 70},
        {"the mean of classes, rounded", STORAGE, MOUNT("a") MOUNT("c"), 93},
        {"existing volumes alone decide", STORAGE VOLUME("v", "40Gi"), MOUNT("a") MOUNT("c"), 75},
        {"their sizes add up", STORAGE VOLUME("v", "10Gi") VOLUME("w", "40Gi"), MOUNT("a") MOUNT("b"), 40},
        {"a driver that reports nothing", STORAGE DRIVER(""), MOUNT("a"), 0},
    };
    const char *pod = POD("volumes: [" MOUNT("a") "]", "");

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int32_t got = score_on_n1(release(37), PLUGIN_VOLUME_BINDING, cases[i].objects,
                                  atom_format(POD("volumes: [%s]", ""), cases[i].mounts));
        if (got != cases[i].score)
            fail_msg("%s: got %d", cases[i].name, got);
    }
    assert_string_equal(outcome(release(37), STORAGE, pod), "n2");
    assert_int_equal(score_on_n1(release(36), PLUGIN_VOLUME_BINDING, STORAGE, pod), 0);
    assert_int_equal(
        score_on_n1(gated(34, "StorageCapacityScoring", true), PLUGIN_VOLUME_BINDING, STORAGE, pod), 90);
}

TEST(a_pod_in_a_group_is_not_placed_as_if_alone)
{
    const struct workload *job = object_from_yaml(
        "{kind: Job, metadata: {name: j}, spec: {scheduling: {schedulingPolicy: {}}, template: {spec: {}}}}");

    assert_says(outcome(release(36), N1, POD("schedulingGroup: {podGroupName: g}", "")),
                "PodGroup.scheduling.k8s.io default/g was not found");
    assert_says(outcome(release(35), N1, POD("workloadRef: {name: w}", "")),
                "Workload.scheduling.k8s.io default/w");
    assert_non_null(job->template->shape->unsupported_field);
}

TEST(a_value_from_a_later_release_is_not_guessed_at)
{
#define WITH(kind, spec) "{kind: " kind ", metadata: {name: a}, spec: {" spec "}}"
    static const char *const objects[] = {
        POD("initContainers: [{restartPolicy: Novel}]", ""),
        POD("containers: [{restartPolicyRules: [{action: Novel}]}]", ""),
        POD("tolerations: [{operator: Novel}]", ""),
        WITH("Job", "completionMode: Novel"),
        WITH("StatefulSet", "podManagementPolicy: Novel"),
        WITH("ResourceQuota", "scopes: [NotBestEffort, Novel]"),
        WITH("ResourceQuota", "scopeSelector: {matchExpressions: [{scopeName: Novel, operator: Exists}]}"),
    };
    const struct workload *job = object_from_yaml(WITH(
        "Job", "podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: Novel, values: [1]}}]}"));

    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        struct error err;
        if (try_object_from_yaml(objects[i], &err) || !strstr(err.text, "\"Novel\""))
            fail_msg("%s: not refused by name", objects[i]);
    }
    assert_int_equal(job->job.on_eviction, JOB_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_release_is_read_from_any_spelling_of_its_version),
        cmocka_unit_test(the_users_choices_win_over_the_clusters_release),
        cmocka_unit_test(balance_is_scored_as_each_release_does),
        cmocka_unit_test(images_count_as_in_each_release),
        cmocka_unit_test(a_node_must_declare_what_the_pod_implies),
        cmocka_unit_test(a_newly_declared_feature_wakes_the_pod),
        cmocka_unit_test(tolerations_compare_numbers),
        cmocka_unit_test(a_resize_holds_the_room_that_each_release_counts),
        cmocka_unit_test(a_driver_may_insist_on_being_installed),
        cmocka_unit_test(storage_is_scored_by_the_share_of_each_class_that_is_used),
        cmocka_unit_test(a_pod_in_a_group_is_not_placed_as_if_alone),
        cmocka_unit_test(a_value_from_a_later_release_is_not_guessed_at),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
