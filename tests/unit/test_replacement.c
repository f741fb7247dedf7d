#include "plan/replacement.h"
#include "support/manifests.h"
#include "support/unit.h"

#define OWNER(version, kind)                                                                                 \
    "ownerReferences: [{apiVersion: " version ", kind: " kind ", name: web, controller: true}],"
#define REPLICA_SET OWNER("apps/v1", "ReplicaSet")
#define DAEMON_SET OWNER("apps/v1", "DaemonSet")
#define MIRROR "annotations: {kubernetes.io/config.mirror: x},"
#define LEAVING "deletionTimestamp: '2023-11-14T22:13:20Z',"
#define MOUNTS "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"
#define DEVICES "resourceClaims: [{name: gpu, resourceClaimName: gpu}]"

static const struct pod *pod_with(const char *meta, const char *spec)
{
    return object_from_yaml(atom_format(
        "{kind: Pod, metadata: {%s name: web-1, namespace: shop}, spec: {nodeName: n1, %s}}", meta, spec));
}

TEST(a_pod_is_replaced_or_not_or_it_is_not_known)
{
    static const struct {
        const char *name, *meta, *spec;
        uint64_t unknown_kinds;
        struct replacement want;
        bool can_move;
    } cases[] = {
        {"a replica", REPLICA_SET, "", 0, {REPLACEMENT_POD, MAKER_CONTROLLER, 0, 0, NULL}, true},
        {"a Job's", OWNER("batch/v1", "Job"), "", 0, {REPLACEMENT_POD, MAKER_CONTROLLER, 0, 0, NULL}, true},
        {"a daemon", DAEMON_SET, "", 0, {REPLACEMENT_POD, MAKER_DAEMON_SET, 0, 0, NULL}, false},
        {"static", MIRROR, "", 0, {REPLACEMENT_POD, MAKER_KUBELET, 0, 0, NULL}, false},
        {"static, owned by its node",
         MIRROR OWNER("v1", "Node"),
         "",
         0,
         {REPLACEMENT_POD, MAKER_KUBELET, 0, 0, NULL},
         false},
        {"bare", "", "", 0, {REPLACEMENT_NOTHING, MAKER_NONE, ABSENCE_NO_CONTROLLER, 0, NULL}, false},
        {"terminating",
         LEAVING REPLICA_SET,
         "",
         0,
         {REPLACEMENT_NOTHING, MAKER_CONTROLLER, ABSENCE_TERMINATING, 0, NULL},
         false},
        {"bare and terminating",
         LEAVING,
         "",
         0,
         {REPLACEMENT_NOTHING, MAKER_NONE, ABSENCE_TERMINATING, 0, NULL},
         false},
        {"bare, with devices",
         "",
         DEVICES,
         KIND_BIT(KIND_DEVICE_CLAIM),
         {REPLACEMENT_NOTHING, MAKER_NONE, ABSENCE_NO_CONTROLLER, DOUBT_DEVICES, NULL},
         false},
        {"known devices", REPLICA_SET, DEVICES, 0, {REPLACEMENT_POD, MAKER_CONTROLLER, 0, 0, NULL}, true},
        {"unknown devices",
         REPLICA_SET,
         DEVICES,
         KIND_BIT(KIND_DEVICE_SLICE),
         {REPLACEMENT_UNKNOWN, MAKER_CONTROLLER, 0, DOUBT_DEVICES, NULL},
         true},
        {"known volumes",
         REPLICA_SET,
         MOUNTS,
         KIND_BIT(KIND_BUDGET),
         {REPLACEMENT_POD, MAKER_CONTROLLER, 0, 0, NULL},
         true},
        {"unknown claims",
         REPLICA_SET,
         MOUNTS,
         KIND_BIT(KIND_CLAIM),
         {REPLACEMENT_UNKNOWN, MAKER_CONTROLLER, 0, DOUBT_VOLUMES, NULL},
         true},
        {"unknown volumes",
         REPLICA_SET,
         MOUNTS,
         KIND_BIT(KIND_VOLUME),
         {REPLACEMENT_UNKNOWN, MAKER_CONTROLLER, 0, DOUBT_VOLUMES, NULL},
         true},
        {"unknown volumes, none used",
         REPLICA_SET,
         "",
         KIND_BIT(KIND_VOLUME),
         {REPLACEMENT_POD, MAKER_CONTROLLER, 0, 0, NULL},
         true},
        {"a namesake of another group",
         OWNER("apps.kruise.io/v1", "StatefulSet"),
         "",
         0,
         {REPLACEMENT_UNKNOWN, MAKER_CONTROLLER, 0, DOUBT_CUSTOM_CONTROLLER, NULL},
         true},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct replacement got =
            replacement_judge(pod_with(cases[i].meta, cases[i].spec), cases[i].unknown_kinds);
        struct replacement want = cases[i].want;
        if (got.outcome != want.outcome || got.maker != want.maker || got.absence != want.absence ||
            got.doubts != want.doubts || replacement_can_move(got) != cases[i].can_move)
            fail_msg("%s: outcome %d, maker %d, absence %d, doubts %u", cases[i].name, got.outcome, got.maker,
                     got.absence, got.doubts);
    }
}

TEST(it_is_made_from_the_template_or_else_copied_with_a_warning)
{
    struct cluster *cluster = cluster_new();
    const struct pod *pod = pod_with(REPLICA_SET, "containers: [{resources: {requests: {cpu: 1}}}]");
    AUTO(warnings) warnings = {0};

    const struct pod *copy = replacement_make(cluster, pod, &warnings);
    struct shape admitted = *pod->shape; /* with the two tolerations that the API server gives every pod */
    assert_int_equal(list_count(copy->shape->tolerations), 2);
    admitted.tolerations = copy->shape->tolerations;
    assert_true(pod_is_pending(copy) && shapes_place_alike(copy->shape, &admitted));
    assert_int_equal(warnings.texts.count, 1);
    assert_contains(warnings.texts.items[0], "ReplicaSet shop/web was not found");

    warnings_free(&warnings);
    cluster_put_yaml(cluster,
                     "[{kind: PriorityClass, metadata: {name: high}, value: 7},"
                     "{kind: ReplicaSet, metadata: {name: web, namespace: shop}, spec: {template: {spec: {"
                     "priorityClassName: high, containers: [{resources: {requests: {cpu: 2}}}]}}}}]");
    const struct pod *made = replacement_make(cluster, pod, &warnings);
    assert_true(pod_is_pending(made) && made->meta->name == pod->meta->name);
    assert_int_equal(shape_amount(made->shape, RESOURCE_CPU), 2000);
    assert_int_equal(made->shape->priority, 7);
    assert_int_equal(warnings.texts.count, 0);
    assert_int_equal(cluster->objects[KIND_POD].count, 0);
    cluster_free(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pod_is_replaced_or_not_or_it_is_not_known),
        cmocka_unit_test(it_is_made_from_the_template_or_else_copied_with_a_warning),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
