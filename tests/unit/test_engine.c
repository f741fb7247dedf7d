/* Rules that recorded kube-scheduler decisions do not reach, and those in which berth differs on purpose. */
#include "engine/placement.h"
#include "engine/plugins/plugins.h"
#include "support/manifests.h"
#include "support/unit.h"

#define NODE(name, cpu, spec)                                                                                \
    "{kind: Node, metadata: {name: " name "}, spec: {" spec "}, status: {allocatable: {cpu: " cpu            \
    ", pods: 9}}},"
#define N1 NODE("n1", "4", "")
#define CPU(cpu) "containers: [{name: main, resources: {requests: {cpu: " cpu "}}}],"
#define POD(name, spec, status)                                                                              \
    "{kind: Pod, metadata: {name: " name ", uid: " name "}, spec: {" spec "}, status: {" status "}},"
#define INCOMING(spec) "{kind: Pod, metadata: {name: new, uid: new}, spec: {" spec "}}"
#define NOMINATED(node, spec)                                                                                \
    "{kind: Pod, metadata: {name: new}, spec: {" spec "}, status: {nominatedNodeName: " node "}}"
#define NO_CPU "0/1 nodes are available: 1 Insufficient cpu."

struct row {
    const char *name;
    const char *cluster; /* objects, each followed by a comma */
    const char *pod;
    const char *outcome; /* the chosen node, or part of the message */
};

static struct cluster *cluster_of(const char *objects)
{
    struct cluster *cluster = cluster_new();

    cluster_put_yaml(cluster, atom_format("[%s]", objects));
    return cluster;
}

static atom outcome_of(struct decision decision)
{
    return decision.host ? decision.host->name : decision.message;
}

static void check_rows(const struct row *rows, size_t count)
{
    AUTO(profile) profile;

    profile_init(&profile);
    for (const struct row *row = rows; row < rows + count; row++) {
        struct cluster *cluster = cluster_of(row->cluster);
        struct decision decision =
            cluster_decide(cluster, &profile, object_from_yaml(row->pod),
                           (struct decision_options){.explain = true}, &(struct random){1});
        if (decision.host ? strcmp(decision.host->name, row->outcome) != 0
                          : !strstr(decision.message, row->outcome))
            fail_msg("%s: want \"%s\", got \"%s\"", row->name, row->outcome, outcome_of(decision));
        cluster_free(cluster);
    }
}

TEST(nominees_hold_room_against_pods_that_are_no_more_important)
{
#define NOMINEE(spec) POD("nominee", "priority: 5," spec, "nominatedNodeName: n1")
#define TERM "{requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}}]}"
#define ZONED "{kind: Node, metadata: {name: n1, labels: {zone: a}}, status: {allocatable: {pods: 9}}},"
    static const struct row rows[] = {
        {"less important", N1 NOMINEE(CPU("3")), INCOMING("priority: 4," CPU("2")), NO_CPU},
        {"as important", N1 NOMINEE(CPU("3")), INCOMING("priority: 5," CPU("2")), NO_CPU},
        {"more important", N1 NOMINEE(CPU("3")), INCOMING("priority: 6," CPU("2")), "n1"},
        {"room for both", N1 NOMINEE(CPU("3")), INCOMING(CPU("1")), "n1"},
        {"its own nomination", N1 POD("new", CPU("3"), "nominatedNodeName: n1"), INCOMING(CPU("3")), "n1"},
        {"a nominee that has failed", N1 POD("old", CPU("3"), "nominatedNodeName: n1, phase: Failed"),
         INCOMING(CPU("3")), "n1"},
        {"a nominee's port", N1 NOMINEE("containers: [{ports: [{hostPort: 80}]}]"),
         INCOMING("containers: [{ports: [{hostPort: 80}]}]"), "didn't have free ports"},
        {"a nominee's anti-affinity", ZONED NOMINEE("affinity: {podAntiAffinity: " TERM "}"), INCOMING(""),
         "existing pods anti-affinity"},
        {"a nominee satisfies no affinity",
         ZONED "{kind: Pod, metadata: {name: db, labels: {app: db}}, status: {nominatedNodeName: n1}},",
         INCOMING("affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                  "[{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]}}"),
         "didn't match pod affinity"},
        {"the nominated node beats a better one", N1 NODE("n2", "64", ""), NOMINATED("n1", CPU("3")), "n1"},
    };

    check_rows(rows, COUNT_OF(rows));
}

TEST(a_cordoned_node_is_the_last_resort)
{
#define CORDONED NODE("n2", "64", "unschedulable: true")
#define TOLERANT "tolerations: [{operator: Exists}],"
    static const struct row rows[] = {
        {"though it scores higher", N1 CORDONED, INCOMING(TOLERANT CPU("3")), "n1"},
        {"when nothing else fits", N1 CORDONED, INCOMING(TOLERANT CPU("5")), "n2"},
        {"never without the toleration", N1 CORDONED, INCOMING(CPU("5")), "1 node(s) were unschedulable"},
        {"even if nominated to it", N1 CORDONED, NOMINATED("n2", TOLERANT), "n1"},
    };

    check_rows(rows, COUNT_OF(rows));
}

TEST(inline_disks_clash_by_their_type)
{
#define DISK(source) "volumes: [{name: disk, " source "}]"
#define BESIDE(source) N1 POD("old", "nodeName: n1," DISK(source), "")
#define GCE(more) "gcePersistentDisk: {pdName: d" more "}"
#define RBD(more) "rbd: {image: i, " more "}"
#define CLASH "had no available disk"
    static const struct row rows[] = {
        {"GCE, written", BESIDE(GCE(", readOnly: true")), INCOMING(DISK(GCE(""))), CLASH},
        {"GCE, only read", BESIDE(GCE(", readOnly: true")), INCOMING(DISK(GCE(", readOnly: true"))), "n1"},
        {"GCE, another disk", BESIDE(GCE("2")), INCOMING(DISK(GCE(""))), "n1"},
        {"EBS, even if only read", BESIDE("awsElasticBlockStore: {volumeID: v, readOnly: true}"),
         INCOMING(DISK("awsElasticBlockStore: {volumeID: v, readOnly: true}")), CLASH},
        {"iSCSI", BESIDE("iscsi: {iqn: q}"), INCOMING(DISK("iscsi: {iqn: q}")), CLASH},
        {"one name in two types", BESIDE("iscsi: {iqn: d}"), INCOMING(DISK(GCE(""))), "n1"},
        {"RBD, a shared monitor", BESIDE(RBD("monitors: [a, b]")),
         INCOMING(DISK(RBD("monitors: [b], pool: rbd"))), CLASH},
        {"RBD, other monitors", BESIDE(RBD("monitors: [a]")), INCOMING(DISK(RBD("monitors: [b]"))), "n1"},
        {"RBD, another pool", BESIDE(RBD("monitors: [a]")), INCOMING(DISK(RBD("monitors: [a], pool: p"))),
         "n1"},
    };

    check_rows(rows, COUNT_OF(rows));
}

#define MOUNT(claim) "{name: " claim ", persistentVolumeClaim: {claimName: " claim "}},"
#define CLAIM(name, spec) "{kind: PersistentVolumeClaim, metadata: {name: " name "}, spec: {" spec "}},"
#define VOLUME(name, spec) "{kind: PersistentVolume, metadata: {name: " name "}, spec: {" spec "}},"
#define CLASS(name, provisioner)                                                                             \
    "{kind: StorageClass, metadata: {name: " name "}, provisioner: " provisioner                             \
    ", volumeBindingMode: WaitForFirstConsumer},"

TEST(attach_limits_count_migrated_disks_and_leftover_attachments)
{
#define ONE_SLOT(driver, meta)                                                                               \
    N1 "{kind: CSINode, metadata: {name: n1" meta "}, spec: {drivers: [{name: " driver                       \
       ", allocatable: {count: 1}}]}},"
#define EBS_SLOT ONE_SLOT("ebs.csi.aws.com", "")
#define EBS(id) "awsElasticBlockStore: {volumeID: " id "}"
#define EBS_TAKEN EBS_SLOT POD("old", "nodeName: n1," DISK(EBS("'aws://zone/vol-1'")), "")
#define CSI(handle)                                                                                          \
    CLAIM("data", "volumeName: v") VOLUME("v", "csi: {driver: ebs.csi.aws.com, volumeHandle: " handle "}")
#define ATTACHED(node)                                                                                       \
    "{kind: VolumeAttachment, metadata: {name: a}, spec: {attacher: ebs.csi.aws.com, nodeName: " node        \
    ", source: {persistentVolumeName: v}}},"
#define PORTWORX(id) DISK("portworxVolume: {volumeID: " id "}")
#define WANTS_DATA INCOMING("volumes: [" MOUNT("data") "]")
#define FULL "exceed max volume count"
    static const struct row rows[] = {
        {"a free slot", EBS_SLOT, INCOMING(DISK(EBS("vol-2"))), "n1"},
        {"inline beside inline", EBS_TAKEN, INCOMING(DISK(EBS("vol-2"))), FULL},
        {"CSI beside inline", EBS_TAKEN CSI("vol-2"), WANTS_DATA, FULL},
        {"the same disk by its CSI handle", EBS_TAKEN CSI("vol-1"), WANTS_DATA, "n1"},
        {"an in-tree volume", EBS_TAKEN CLAIM("data", "volumeName: v") VOLUME("v", EBS("vol-2")), WANTS_DATA,
         FULL},
        {"an in-tree provisioner",
         EBS_TAKEN CLASS("gp2", "kubernetes.io/aws-ebs") CLAIM("data", "storageClassName: gp2"), WANTS_DATA,
         FULL},
        {"another driver", EBS_TAKEN, INCOMING(DISK(GCE(""))), "n1"},
        {"an attachment without its pod", EBS_SLOT CSI("vol-1") ATTACHED("n1"), INCOMING(DISK(EBS("vol-2"))),
         FULL},
        {"an attachment elsewhere", EBS_SLOT CSI("vol-1") ATTACHED("n2"), INCOMING(DISK(EBS("vol-2"))), "n1"},
        {"Portworx, not migrated",
         ONE_SLOT("pxd.portworx.com", "") POD("old", "nodeName: n1," PORTWORX("a"), ""),
         INCOMING(PORTWORX("b")), "n1"},
        {"Portworx, migrated",
         ONE_SLOT(
             "pxd.portworx.com",
             ", annotations: {storage.alpha.kubernetes.io/migrated-plugins: kubernetes.io/portworx-volume}")
             POD("old", "nodeName: n1," PORTWORX("a"), ""),
         INCOMING(PORTWORX("b")), FULL},
    };

    check_rows(rows, COUNT_OF(rows));
}

TEST(an_ephemeral_volume_needs_the_claim_that_was_made_for_its_pod)
{
#define SCRATCH INCOMING("volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {spec: {}}}}]")
#define MADE_FOR(uid)                                                                                        \
    N1 CLASS("fast",                                                                                         \
             "disk.example.test") "{kind: PersistentVolumeClaim, metadata: {name: new-tmp, "                 \
                                  "ownerReferences: [{kind: Pod, name: new, controller: true, uid: " uid     \
                                  "}]}, spec: {storageClassName: fast}},"
    static const struct row rows[] = {
        {"not made yet", N1, SCRATCH, "to create the persistentvolumeclaim \"new-tmp\""},
        {"made", MADE_FOR("new"), SCRATCH, "n1"},
        {"made for an earlier pod of the name", MADE_FOR("old"), SCRATCH, "(pod is not owner)"},
        {"made by hand", N1 CLAIM("new-tmp", ""), SCRATCH, "(pod is not owner)"},
    };

    check_rows(rows, COUNT_OF(rows));
}

#define LOCAL(size) "storageClassName: local, capacity: {storage: " size "}"
#define WANTS(size) "storageClassName: local, resources: {requests: {storage: " size "}}"
#define TWO_CLAIMS                                                                                           \
    N1 CLASS("local", "kubernetes.io/no-provisioner") CLAIM("a", WANTS("2Gi")) CLAIM("b", WANTS("1Gi"))      \
        VOLUME("large", LOCAL("2Gi"))
#define NO_VOLUME "didn't find available persistent volumes"

TEST(two_claims_of_one_pod_never_get_one_volume)
{
#define BOTH INCOMING("volumes: [" MOUNT("a") MOUNT("b") "]")
    static const struct row rows[] = {
        {"one volume", TWO_CLAIMS, BOTH, NO_VOLUME},
        {"one each", TWO_CLAIMS VOLUME("small", LOCAL("1Gi")), BOTH, "n1"},
        {"the other is too small", TWO_CLAIMS VOLUME("small", LOCAL("1023Mi")), BOTH, NO_VOLUME},
        {"one claim mounted twice", TWO_CLAIMS, INCOMING("volumes: [" MOUNT("a") MOUNT("a") "]"), "n1"},
    };

    check_rows(rows, COUNT_OF(rows));
}

TEST(a_placed_pod_keeps_its_volume_from_the_next_until_it_is_undone)
{
    struct cluster *cluster = cluster_of(TWO_CLAIMS);
    const struct pod *first =
        object_from_yaml("{kind: Pod, metadata: {name: first}, spec: {volumes: [" MOUNT("a") "]}}");
    const struct pod *second = object_from_yaml(INCOMING("volumes: [" MOUNT("b") "]"));
    struct decision_options options = {.explain = true};
    struct random random = {1};
    AUTO(profile) profile;

    profile_init(&profile);
    struct whatif whatif = whatif_begin(cluster);
    assert_string_equal(outcome_of(cluster_schedule(cluster, &profile, first, options, &random)), "n1");
    assert_contains(outcome_of(cluster_decide(cluster, &profile, second, options, &random)), NO_VOLUME);
    whatif_free(&whatif);
    assert_string_equal(outcome_of(cluster_decide(cluster, &profile, second, options, &random)), "n1");
    cluster_free(cluster);
}

TEST(a_pod_being_resized_holds_the_most_that_it_may_use)
{
#define RESIZED(asks, given, uses, more)                                                                     \
    N1 POD("old", "nodeName: n1," CPU(asks),                                                                 \
           "containerStatuses: [{name: main, allocatedResources: {cpu: " given                               \
           "}, resources: {requests: {cpu: " uses "}}}]" more)
#define PENDING(reason) ", conditions: [{type: PodResizePending, status: 'True', reason: " reason "}]"
    static const struct row rows[] = {
        {"settled", RESIZED("2", "2", "2", ""), INCOMING(CPU("2")), "n1"},
        {"growing", RESIZED("3", "2", "2", ""), INCOMING(CPU("2")), NO_CPU},
        {"shrinking", RESIZED("2", "2", "3", ""), INCOMING(CPU("2")), NO_CPU},
        {"shrunk before it grew", RESIZED("2", "3", "2", ""), INCOMING(CPU("2")), NO_CPU},
        {"deferred", RESIZED("3", "2", "2", PENDING("Deferred")), INCOMING(CPU("2")), NO_CPU},
        {"infeasible", RESIZED("9", "2", "2", PENDING("Infeasible")), INCOMING(CPU("2")), "n1"},
    };

    check_rows(rows, COUNT_OF(rows));
}

TEST(a_pod_that_claims_devices_is_never_placed_blindly)
{
    static const struct row rows[] = {
        {"a claim", N1, INCOMING("resourceClaims: [{name: gpu}]"), "none of the supported fields are set"},
        {"an empty list", N1, INCOMING("resourceClaims: []"), "n1"},
        {"a neighbour's claim", N1 POD("old", "nodeName: n1, resourceClaims: [{name: gpu}]", ""),
         INCOMING(""), "n1"},
    };

    check_rows(rows, COUNT_OF(rows));
}

/* Random histories seldom arrive at this one. */
TEST(a_claim_in_another_namespace_wakes_a_pod_that_is_over_its_attach_limit)
{
    struct cluster *cluster = cluster_of(N1);
    const void *claim =
        object_from_yaml("{kind: PersistentVolumeClaim, metadata: {name: a, namespace: other}}");
    const struct pod *pod = object_from_yaml(WANTS_DATA);
    struct change change = change_between(cluster, claim, NULL);

    assert_true(change_may_help(&change, pod, PLUGIN_BIT(PLUGIN_VOLUME_LIMITS)));
    assert_false(change_may_help(&change, pod, PLUGIN_BIT(PLUGIN_VOLUME_BINDING)));
    cluster_free(cluster);
}

TEST(a_newcomer_wakes_a_pod_over_its_attach_limit_only_by_attaching_its_disk)
{
    struct cluster *cluster = cluster_of(EBS_SLOT POD("old", "nodeName: n1," DISK(EBS("vol-1")), ""));
    struct change change =
        change_between(cluster, NULL, cluster_get(cluster, KIND_POD, ATOM("default"), ATOM("old")));
    unsigned rejectors = PLUGIN_BIT(PLUGIN_VOLUME_LIMITS);

    assert_true(change_may_help(&change, object_from_yaml(INCOMING(DISK(EBS("vol-1")))), rejectors));
    assert_false(change_may_help(&change, object_from_yaml(INCOMING(DISK(EBS("vol-2")))), rejectors));
    cluster_free(cluster);
}

TEST(of_two_volumes_promised_to_a_claim_the_smaller_decides)
{
#define PROMISED(name, size, more) VOLUME(name, LOCAL(size) ", claimRef: {namespace: default, name: b}" more)
#define NEAR PROMISED("near", "1Gi", "")
#define FAR PROMISED("far", "2Gi", ", nodeAffinity: {required: {}}")
    static const struct row rows[] = {
        {"seen first", TWO_CLAIMS NEAR FAR, INCOMING("volumes: [" MOUNT("b") "]"), "n1"},
        {"seen last", TWO_CLAIMS FAR NEAR, INCOMING("volumes: [" MOUNT("b") "]"), "n1"},
    };

    check_rows(rows, COUNT_OF(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nominees_hold_room_against_pods_that_are_no_more_important),
        cmocka_unit_test(a_cordoned_node_is_the_last_resort),
        cmocka_unit_test(inline_disks_clash_by_their_type),
        cmocka_unit_test(attach_limits_count_migrated_disks_and_leftover_attachments),
        cmocka_unit_test(an_ephemeral_volume_needs_the_claim_that_was_made_for_its_pod),
        cmocka_unit_test(two_claims_of_one_pod_never_get_one_volume),
        cmocka_unit_test(a_placed_pod_keeps_its_volume_from_the_next_until_it_is_undone),
        cmocka_unit_test(a_pod_being_resized_holds_the_most_that_it_may_use),
        cmocka_unit_test(a_pod_that_claims_devices_is_never_placed_blindly),
        cmocka_unit_test(a_claim_in_another_namespace_wakes_a_pod_that_is_over_its_attach_limit),
        cmocka_unit_test(a_newcomer_wakes_a_pod_over_its_attach_limit_only_by_attaching_its_disk),
        cmocka_unit_test(of_two_volumes_promised_to_a_claim_the_smaller_decides),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
