/* Preemption by arithmetic against preemption by trial, on seeded random clusters. */
#include "engine/preemption.h"
#include "engine/prognosis.h"
#include "support/manifests.h"
#include "support/random_objects.h"
#include "support/unit.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define TOPOLOGY "topologyKey: <zone|kubernetes.io/hostname>"
#define SELECTOR                                                                                             \
    "labelSelector: <{matchLabels: {app: <a|b|c>}}|{matchExpressions: [{key: app, operator: NotIn, values: " \
    "[<a|b>, c]}]}|{matchExpressions: [{key: tier, operator: <Exists|DoesNotExist>}]}>"
#define TERM "{" TOPOLOGY ", " SELECTOR "<|||, namespaces: [default, lab]|, namespaceSelector: " SPACES ">}"
#define SPACES "{matchExpressions: [{key: kubernetes.io/metadata.name, operator: <In|NotIn>, values: [lab]}]}"
#define SPREAD                                                                                               \
    "{maxSkew: <1|2>, whenUnsatisfiable: DoNotSchedule, " TOPOLOGY ", " SELECTOR "<||, minDomains: 3>}"
#define SHUNS "affinity: {podAntiAffinity: {" REQUIRED ": [" TERM "<||, " TERM ">]}},"
#define DISK(name)                                                                                           \
    "<|{name: " name ", awsElasticBlockStore: {volumeID: h<0|1|2|3><0|1|2>}},|{name: " name                  \
    ", persistentVolumeClaim: {claimName: v<0|1|2|3|4|5>}},>"
#define GANG "scheduling.x-k8s.io/pod-group: g<0|1|2>,"
#define HOLD                                                                                                 \
    "annotations: {berth/holds: '{\"version\": 1, \"owner\": \"drain\", \"until\": "                         \
    "\"2023-11-14T22:14:00Z\", \"holds\": [{\"node\": \"^\", \"namespace\": \"default\", \"kind\": "         \
    "\"ReplicaSet\", \"name\": \"r<0|1>\", \"requests\": {\"cpu\": \"<500m|1>\"}, \"priority\": <0|20|30>, " \
    "\"count\": <1|2>, \"present\": <0|1>}]}'}"

/* Each cluster has only some of these, since any one of them hides what the others would show. */
enum trait { AFFINITY, SPREADING, PORTS, DISKS, DEVICES, GANGS, HOLDS, NOMINEES, LEAVERS, TRAIT_COUNT };

struct trial {
    struct generator generator;
    struct profile profile;
    struct cluster *cluster;
    unsigned seed, traits;
};

struct outcomes {
    size_t preempted, refused;
};

static bool has(const struct trial *trial, enum trait trait)
{
    return trial->traits >> trait & 1;
}

static const char *given(const struct trial *trial, enum trait trait, const char *text)
{
    return has(trial, trait) ? text : "";
}

static const void *put(struct trial *trial, const char *template)
{
    const void *object = random_from_template(&trial->generator, template);

    cluster_put(trial->cluster, object);
    return object;
}

static void trial_free(struct trial *trial)
{
    cluster_free(trial->cluster);
    profile_free(&trial->profile);
    value_sweep();
}

static void put_node(struct trial *trial, unsigned number)
{
    atom name = atom_format("n%u-0", number);

    put(trial,
        atom_format("{kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %s, zone: z<0|1|2>}, "
                    "%s}, status: {allocatable: {cpu: <3|4|6>, memory: <4|8>Gi, pods: <5|9|9>}}}",
                    name, name, given(trial, HOLDS, "<|" HOLD ">")));
    if (has(trial, DISKS))
        put(trial,
            atom_format("{kind: CSINode, metadata: {name: %s}, spec: {drivers: [{name: ebs.csi.aws.com, "
                        "allocatable: {count: <1|2|3>}}, {name: other, allocatable: {count: 1}}]}}",
                        name));
    if (has(trial, DEVICES))
        put(trial,
            atom_format("{kind: ResourceSlice, metadata: {name: %s}, spec: {driver: x.test, nodeName: %s, "
                        "pool: {name: %s}, devices: [{name: d0}<|, {name: d1}>]}}",
                        name, name, name));
}

static const struct pod *draw_pod(struct trial *trial, const char *name, const char *meta, const char *spec,
                                  const char *status)
{
    return random_from_template(
        &trial->generator,
        atom_format(
            "{kind: Pod, metadata: {name: %s, %s labels: {app: <a|b|c>, <|tier: x,>%s},"
            "<|ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r<0|1>, controller: true}]>},"
            "spec: {%s volumes: [%s], containers: [{name: main, ports: [%s], resources: {requests: "
            "{cpu: <0|500m|1|1|2>, memory: <0|1Gi|1Gi|3Gi>}}}]}, status: {%s}}",
            name, meta, given(trial, GANGS, "<||" GANG ">"), spec,
            given(trial, DISKS, DISK("a") "<||" DISK("b") ">"),
            given(trial, PORTS, "<|{hostPort: 80<|, hostIP: 10.0.0.<1|2>>},><||{hostPort: 81}>"), status));
}

/* Gives it a device of its node, unless another pod has that one. */
static const char *put_claim(struct trial *trial, atom pod_name, atom node_name)
{
    atom name = atom_format("%s-d%d", node_name, (int)random_below(&trial->generator.random, 2));

    if (cluster_get(trial->cluster, KIND_DEVICE_CLAIM, ATOM("default"), name))
        return "";
    put(trial, atom_format(
                   "{kind: ResourceClaim, metadata: {name: %s, finalizers: "
                   "[resource.kubernetes.io/delete-protection]}, spec: {devices: {requests: [{name: r, "
                   "exactly: {deviceClassName: gpu}}]}}, status: {allocation: {devices: {results: "
                   "[{request: r, driver: x.test, pool: %s, device: %s}]}, nodeSelector: {nodeSelectorTerms: "
                   "[{matchFields: [{key: metadata.name, operator: In, values: [%s]}]}]}}, "
                   "reservedFor: [{resource: pods, name: %s}]}}",
                   name, node_name, name + strlen(name) - 2, node_name, pod_name));
    return atom_format("resourceClaims: [{name: c, resourceClaimName: %s}],", name);
}

static void put_running_pod(struct trial *trial)
{
    struct random *random = &trial->generator.random;
    unsigned number = (unsigned)random_below(random, trial->generator.pod_names);
    atom name = atom_format("p%u", number), node = atom_format("n%u-0", number % trial->generator.node_names);
    const char *claims = has(trial, DEVICES) && number % 5 ? put_claim(trial, name, node) : "";
    atom meta = atom_format("namespace: %s, %s", number % 5 ? "default" : "lab",
                            given(trial, LEAVERS, "<|||deletionTimestamp: '2023-11-14T22:1<0|4>:00Z',>"));
    atom spec = atom_format("nodeName: %s, priority: <0|0|5|10|20>, %s %s", node, claims,
                            given(trial, AFFINITY, "<|||||||" SHUNS ">"));

    cluster_put(trial->cluster,
                draw_pod(trial, name, meta, spec,
                         "startTime: '2023-01-0<1|2|3>T00:00:00Z', conditions: [{type: Ready, status: "
                         "'<True|True|False>'}, {type: DisruptionTarget, status: 'True', reason: "
                         "PreemptionByScheduler}]"));
}

static const struct pod *draw_pending_pod(struct trial *trial, const char *name, const char *status)
{
    atom spec = atom_format(
        "priority: <5|10|20|30>, %s %s %s",
        given(trial, AFFINITY,
              "<|" SHUNS "|affinity: {podAffinity: {" REQUIRED ": [" TERM "<||, " TERM ">]}},>"),
        given(trial, SPREADING, "topologySpreadConstraints: [<|" SPREAD "|" SPREAD ">],"),
        given(trial, DEVICES, "<|resourceClaims: [{name: c, resourceClaimName: <new|new|new|^-d0>}],>"));

    return draw_pod(trial, name, "", spec, status);
}

static void change_something(struct trial *trial)
{
    switch (random_below(&trial->generator.random, 8)) {
    case 0:
        put_node(trial, (unsigned)random_below(&trial->generator.random, trial->generator.node_names));
        break;
    case 1:
        put(trial,
            "{kind: PodDisruptionBudget, metadata: {name: b<0|1|2>}, spec: {selector: {<|matchLabels: "
            "{app: <a|b|c>}|matchLabels: {tier: x}>}}, status: {observedGeneration: 1, disruptionsAllowed: "
            "<0|1|2|9>, currentHealthy: <0|3|9><||, disruptedPods: {p1: '2023-11-14T22:13:00Z'}>}}");
        break;
    case 2:
        if (has(trial, DISKS))
            put(trial, "{kind: VolumeAttachment, metadata: {name: a<0|1|2|3|4|5>}, spec: {attacher: "
                       "ebs.csi.aws.com, "
                       "nodeName: ^, source: {persistentVolumeName: v<0|1|2|3>}}}");
        if (has(trial, GANGS))
            put(trial, "{kind: PodGroup.scheduling.x-k8s.io, metadata: {name: g<0|1|2><|, annotations: "
                       "{berth/topology-required: zone}>}, spec: {minMember: <1|2|4>}}");
        if (has(trial, NOMINEES))
            cluster_put(trial->cluster, draw_pending_pod(trial, "waiting-<0|1|2>", "nominatedNodeName: ^"));
        break;
    default:
        put_running_pod(trial);
    }
}

static void put_volume(struct trial *trial, unsigned number)
{
    put(trial, atom_format("{kind: PersistentVolume, metadata: {name: v%u}, spec: {csi: {driver: "
                           "<ebs.csi.aws.com|ebs.csi.aws.com|other>, volumeHandle: v%u}}}",
                           number, number));
    put(trial, atom_format("{kind: PersistentVolumeClaim, metadata: {name: v%u, annotations: "
                           "{pv.kubernetes.io/bind-completed: 'yes'}}, spec: {volumeName: v%u}}",
                           number, number));
}

static void trial_begin(struct trial *trial, unsigned seed)
{
    unsigned nodes = 2 + seed % 5;

    *trial =
        (struct trial){.generator = {{seed}, nodes, 5 * nodes, 0}, .cluster = cluster_new(), .seed = seed};
    random_profile(&trial->generator, &trial->profile);
    trial->profile.preempts_for_devices = random_below(&trial->generator.random, 3) > 0;
    if (seed % 4 == 0) /* it stops early */
        trial->profile.min_candidates_percent = trial->profile.min_candidates = 1;
    for (int i = 0; i < 3; i++)
        trial->traits |= 1U << random_below(&trial->generator.random, TRAIT_COUNT);
    put(trial, "{kind: DeviceClass, metadata: {name: gpu}}");
    put(trial, "{kind: ResourceClaim, metadata: {name: new}, spec: {devices: {requests: [{name: r, exactly: "
               "{deviceClassName: gpu}}]}}}");
    for (unsigned number = 0; number < 6; number++)
        put_volume(trial, number);
    for (unsigned number = 0; number < nodes; number++)
        put_node(trial, number);
    for (unsigned i = 0; i < 12 * nodes; i++)
        change_something(trial);
}

static void compare(struct trial *trial, const struct pod *pod, struct outcomes *outcomes)
{
    AUTO(attempt) attempt = attempt_begin(trial->cluster, &trial->profile, pod);
    AUTO(buffer) quick_message = {0};
    AUTO(buffer) slow_message = {0};
    struct preemption_options plain = {.now_s = GENERATED_NOW_S}, by_trial = plain, briefly = plain;

    if (attempt_filter(&attempt))
        return;
    by_trial.heeds_every_pod = briefly.only_best = briefly.without_reasons = true;
    AUTO(preemption) quick = preemption_plan(&attempt, plain, &(struct random){1});
    AUTO(preemption) slow = preemption_plan(&attempt, by_trial, &(struct random){1});
    AUTO(preemption) brief = preemption_plan(&attempt, briefly, &(struct random){1});
    preemption_describe_failure(&quick, &attempt, &quick_message);
    preemption_describe_failure(&slow, &attempt, &slow_message);
    if (quick.candidates != slow.candidates || strcmp(quick_message.data, slow_message.data) != 0)
        fail_msg("seed %u, traits %#x: %zu candidates and \"%s\", but by trial %zu and \"%s\"", trial->seed,
                 trial->traits, list_count(quick.candidates), quick_message.data, list_count(slow.candidates),
                 slow_message.data);
    assert_int_equal(quick.barred_by_budget, slow.barred_by_budget);
    assert_int_equal(brief.result, slow.result);
    if (slow.candidates)
        assert_ptr_equal(preemption_choose(brief.candidates), preemption_choose(slow.candidates));
    outcomes->preempted += slow.candidates != NULL;
    outcomes->refused += slow.candidates == NULL;
}

TEST(full_nodes_give_the_same_victims_and_reasons)
{
    struct outcomes outcomes = {0};

    for (unsigned seed = 1; seed <= seed_count(80); seed++) {
        AUTO(trial) trial;
        trial_begin(&trial, seed);
        for (int step = 0; step < 40; step++) {
            change_something(&trial);
            compare(&trial,
                    draw_pending_pod(&trial, "new", given(&trial, LEAVERS, "<|nominatedNodeName: ^>")),
                    &outcomes);
        }
    }
    assert_true(outcomes.preempted > 500 && outcomes.refused > 200);
}

TEST(so_do_clusters_with_every_kind_of_object)
{
    struct outcomes outcomes = {0};

    for (unsigned seed = 1; seed <= seed_count(12); seed++) {
        AUTO(trial) trial = {.generator = {{seed}, 2 + seed % 5, 20 + 4 * (seed % 13), 0},
                             .cluster = cluster_new(),
                             .seed = seed};
        random_profile(&trial.generator, &trial.profile);
        for (int step = 0; step < 400; step++) {
            const void *object = random_object(&trial.generator);
            (random_below(&trial.generator.random, 5) ? cluster_put : cluster_remove)(trial.cluster, object);
            compare(&trial, random_incoming_pod(&trial.generator), &outcomes);
        }
    }
    assert_true(outcomes.preempted > 200);
}

TEST(a_node_is_fragile_only_if_all_that_the_pod_must_be_near_could_be_victims)
{
    static const struct {
        int first, second; /* the priorities of the node's two agents */
        bool is_fragile;
    } rows[] = {{0, 9, true}, {0, 10, false}, {10, 99, false}};

    for (size_t r = 0; r < COUNT_OF(rows); r++) {
        AUTO(trial) trial = {.generator = {{1}, 1, 0, 0}, .cluster = cluster_new()};
        random_profile(&trial.generator, &trial.profile);
        cluster_put_yaml(
            trial.cluster,
            atom_format(
                "[{kind: Node, metadata: {name: n, labels: {host: n}}},"
                " {kind: Pod, metadata: {name: a, labels: {app: agent}}, spec: {nodeName: n, priority: %d}},"
                " {kind: Pod, metadata: {name: b, labels: {app: agent}}, spec: {nodeName: n, priority: %d}}]",
                rows[r].first, rows[r].second));

        AUTO(attempt) attempt = attempt_begin(
            trial.cluster, &trial.profile,
            object_from_yaml(
                "{kind: Pod, metadata: {name: new}, spec: {priority: 10, affinity: {podAffinity: {" REQUIRED
                ": [{topologyKey: host, labelSelector: {matchLabels: {app: agent}}}]}}}}"));
        AUTO(prognosis) prognosis;
        prognosis_begin(&prognosis, &attempt, attempt.among, false);
        assert_int_equal(bitset_count(prognosis.heeded.fragile), rows[r].is_fragile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(full_nodes_give_the_same_victims_and_reasons),
        cmocka_unit_test(so_do_clusters_with_every_kind_of_object),
        cmocka_unit_test(a_node_is_fragile_only_if_all_that_the_pod_must_be_near_could_be_victims),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
