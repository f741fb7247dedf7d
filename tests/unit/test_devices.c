/* What recorded kube-scheduler decisions do not reach of device allocation: later releases, the bounds on the
 * search, the index's caches, and what berth adds. */
#include "codec/format/format.h"
#include "codec/objects/objects.h"
#include "engine/placement.h"
#include "engine/pod_devices.h"
#include "support/manifests.h"
#include "support/unit.h"

#define NODE(name) "{kind: Node, metadata: {name: " name "}, status: {allocatable: {cpu: 4, pods: 99}}},"
#define CLASS "{kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: x.test/gpu}},"
#define BASE NODE("n1") CLASS
#define POOLED(name, node, pool, spec)                                                                       \
    "{kind: ResourceSlice, metadata: {name: " name "}, spec: {driver: x.test, nodeName: " node               \
    ", pool: {" pool "}," spec "}},"
#define SLICE(node, devices) POOLED(node, node, "name: " node, "devices: [" devices "]")
#define GPU(name, numa) "{name: " name ", attributes: {numa: {int: " numa "}}},"
#define CLAIM(name, devices)                                                                                 \
    "{kind: ResourceClaim, metadata: {name: " name "}, spec: {devices: {" devices "}}},"
#define REQUEST(name, fields) "{name: " name ", exactly: {deviceClassName: gpu, " fields "}},"
#define WANTS(fields) CLAIM("new", "requests: [" REQUEST("r", fields) "]")
#define WHERE(expression) "selectors: [{cel: {expression: \"" expression "\"}}],"
#define NUMA "device.attributes['x.test'].numa"
#define HELD(name, device, status)                                                                           \
    "{kind: ResourceClaim, metadata: {name: " name                                                           \
    ", finalizers: [resource.kubernetes.io/delete-protection]},"                                             \
    "status: {allocation: {devices: {results: [{request: r, driver: x.test, pool: n1, device: " device       \
    "}]},"                                                                                                   \
    "nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: "          \
    "[n1]}]}]}}," status "}},"
#define FOR(pod) "reservedFor: [{resource: pods, name: " pod "}]"
#define USER(name, spec, status)                                                                             \
    "{kind: Pod, metadata: {name: " name "}, spec: {resourceClaims: [{name: c, resourceClaimName: " name     \
    "}]," spec "}, status: {" status "}}"
#define RUNNING(name, device) HELD(name, device, FOR(name)) USER(name, "nodeName: n1", "") ","
#define INCOMING USER("new", "priority: 5", "")

struct row {
    const char *name;
    const char *cluster;
    const char *outcome; /* as outcome_in words it; of a failure, a part will do */
    int release;
    bool preempts;
    const char *pod; /* INCOMING if NULL */
};

static struct cluster *cluster_of(const char *objects, int release)
{
    struct cluster *cluster = cluster_new();

    cluster->features.chosen_release = release;
    cluster_put_yaml(cluster, atom_format("[%s]", objects));
    return cluster;
}

static void describe_devices(const struct cluster *cluster, const struct pod *pod, struct buffer *out)
{
    MAP_EACH (entry, *device_index_claims_of(cluster->devices, pod->meta->namespace, pod->meta->name)) {
        EACH (result, ((const struct device_claim *)entry->value)->allocation->results)
            buffer_format(out, " %s=%s", result->request, result->device->name);
    }
}

static void describe_rejections(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                                struct buffer *out)
{
    AUTO(attempt) attempt = attempt_begin(cluster, profile, pod);

    attempt_filter(&attempt);
    for (const struct rejection *rejection = attempt.rejections; rejection; rejection = rejection->next) {
        buffer_add(out, " | ");
        if (rejection->describe)
            rejection->describe(&attempt, rejection->context,
                                attempt_host(&attempt, bitset_next(rejection->nodes, 0)), out);
    }
}

/* "n1 -victim request=device", or the message and then each rejection's detail. It changes nothing. */
static atom outcome_in(struct cluster *cluster, const struct profile *profile, const struct pod *pod)
{
    AUTO(whatif) whatif = whatif_begin(cluster);
    AUTO(buffer) out = {0};
    struct decision decision =
        cluster_schedule(cluster, profile, pod, (struct decision_options){.preempt = true, .explain = true},
                         &(struct random){1});

    buffer_add(&out, decision.host ? decision.host->name : decision.message);
    EACH (victim, decision.victims)
        buffer_format(&out, " -%s", victim->meta->name);
    if (decision.host)
        describe_devices(cluster, pod, &out);
    else
        describe_rejections(cluster, profile, pod, &out);
    return atom_from(out.data);
}

static void check_row(const struct row *row)
{
    AUTO(profile) profile;
    struct cluster *cluster = cluster_of(row->cluster, row->release);

    profile_init(&profile);
    profile.preempts_for_devices = row->preempts;

    atom outcome = outcome_in(cluster, &profile, object_from_yaml(row->pod ? row->pod : INCOMING));
    if (outcome[0] == 'n' ? strcmp(outcome, row->outcome) != 0 : !strstr(outcome, row->outcome))
        fail_msg("%s: want \"%s\", got \"%s\"", row->name, row->outcome, outcome);
    cluster_free(cluster);
}

#define CHECK_ROWS(...)                                                                                      \
    static const struct row rows[] = {__VA_ARGS__};                                                          \
    for (size_t i = 0; i < COUNT_OF(rows); i++)                                                              \
    check_row(&rows[i])
#define ROW(title, objects, ...)                                                                             \
    {                                                                                                        \
        .name = title, .cluster = objects, .outcome = __VA_ARGS__                                            \
    }

TEST(a_failure_names_what_is_in_the_way)
{
#define TWO BASE SLICE("n1", GPU("a", "0") GPU("b", "1"))
    CHECK_ROWS(
        ROW("whole text", BASE WANTS(""),
            "0/1 nodes are available: 1 cannot allocate all claims. still not schedulable, preemption: 0/1 "
            "nodes are available: 1 Preemption is not helpful for scheduling. | claim default/new, request r "
            "needs 1 of class gpu: the node has none"),
        ROW("a term and a holder",
            TWO RUNNING("old", "a") WANTS(WHERE("device.driver != '' && " NUMA " == 0")),
            "1 of 2 matches, 0 are available (1 in use by pod default/old; 1 ruled out by `" NUMA " == 0`)"),
        ROW("an unreserved holder", TWO HELD("old", "a", "") WANTS("count: 2"),
            "by claim default/old (no pod)"),
        ROW("a constraint",
            TWO CLAIM("new", "requests: [" REQUEST(
                                 "r", "count: 2") "], constraints: [{matchAttribute: x.test/numa}]"),
            "but too few of them have the same x.test/numa"),
        ROW("another request", TWO CLAIM("new", "requests: [" REQUEST("r", "") REQUEST("s", "count: 2") "]"),
            "but too few are left after request r"),
        ROW("a selector that fails", TWO WANTS(WHERE("device.attributes['x.test'].typo == 1")),
            "running \"DynamicResources\" filter plugin: claim default/new: selector #0: CEL runtime error: "
            "no "
            "such key: typo"),
        ROW("one that does not compile", TWO WANTS(WHERE("device.drivr")), "CEL compile error"),
        ROW("a request of a later release", TWO CLAIM("new", "requests: [{name: r}]"),
            "unknown request type"),
        ROW("no claim", TWO,
            "could not find ResourceClaim \"default/new\". no new claims to deallocate, pre"));
}

TEST(only_releases_with_the_plugin_on_mention_claims)
{
#define HUGE "{kind: Pod, metadata: {name: new}, spec: {containers: [{resources: {requests: {cpu: 9}}}]}}"
    CHECK_ROWS(ROW("1.33", BASE, "cpu. preemption: ", .release = 33, .pod = HUGE),
               ROW("1.34", BASE, "cpu. no new claims to deallocate, preemption: ", .pod = HUGE));
}

TEST(broken_pools_cost_only_what_needs_them)
{
#define INVALID SLICE("n1", GPU("a", "0") GPU("a", "0"))
#define PARTIAL POOLED("half", "n1", "name: n1, resourceSliceCount: 2", "devices: [" GPU("a", "0") "]")
    CHECK_ROWS(ROW("invalid", BASE INVALID WANTS(""), "pool x.test/n1 is invalid: duplicate device name a"),
               ROW("another node", BASE INVALID NODE("n2") SLICE("n2", GPU("b", "0")) WANTS(""), "n2 r=b"),
               ROW("another pool",
                   BASE INVALID POOLED("z", "n1", "name: z", "devices: [{name: b}]") WANTS(""), "n1 r=b"),
               ROW("incomplete in 1.34", BASE PARTIAL WANTS(""), "n1 r=a"),
               ROW("incomplete in 1.35", BASE PARTIAL WANTS(""), "pool x.test/n1 lacks some of its slices",
                   .release = 35),
               ROW("an old generation",
                   BASE SLICE("n1", GPU("a", "0"))
                       POOLED("z", "n1", "name: n1, generation: 2", "devices: [{name: b}]") WANTS(""),
                   "n1 r=b"));
}

TEST(features_of_later_releases)
{
#define EITHER                                                                                               \
    CLAIM("new", "requests: [{name: r, firstAvailable: [{name: best, deviceClassName: gpu," WHERE(           \
                     NUMA " == 1") "}, {name: any, deviceClassName: gpu}]}]")
#define MODEST_N2                                                                                            \
    NODE("n2")                                                                                               \
    "{kind: Pod, metadata: {name: busy}, spec: {nodeName: n2, containers: [{resources: {requests: {cpu: "    \
    "400m}}}]}},"
#define RULE(effect)                                                                                         \
    "{kind: DeviceTaintRule, metadata: {name: t}, spec: {deviceSelector: {device: a}, taint: {key: k, "      \
    "effect: " effect "}}},"
#define PART(name, amount)                                                                                   \
    "{name: " name ", consumesCounters: [{counterSet: s, counters: {m: {value: " amount "}}}]},"
#define SPLIT                                                                                                \
    POOLED("sets", "n1", "name: n1, resourceSliceCount: 2",                                                  \
           "sharedCounters: [{name: s, counters: {m: {value: 4}}}]")                                         \
    POOLED("parts", "n1", "name: n1, resourceSliceCount: 2",                                                 \
           "devices: [" PART("a", "2") PART("whole", "4") PART("b", "2") "]")
    CHECK_ROWS(
        ROW("no score in 1.34", BASE SLICE("n1", GPU("a", "0")) MODEST_N2 SLICE("n2", GPU("b", "1")) EITHER,
            "n1 r/any=a"),
        ROW("the score of 1.35", BASE SLICE("n1", GPU("a", "0")) MODEST_N2 SLICE("n2", GPU("b", "1")) EITHER,
            "n2 r/best=b", .release = 35),
        ROW("a taint rule", TWO RULE("NoSchedule") WANTS(""), "n1 r=b"),
        ROW("one without effect", TWO RULE("None") WANTS(""), "n1 r=a"),
        ROW("a tolerated one", TWO RULE("NoExecute") WANTS("tolerations: [{operator: Exists}]"), "n1 r=a"),
        ROW("counters in a slice of their own", BASE SPLIT RUNNING("old", "a") WANTS(""), "n1 r=b",
            .release = 35),
        ROW("counters used up", BASE SPLIT RUNNING("old", "whole") WANTS(""),
            "2 overlapping partitions in use by pod default/old", .release = 35),
        ROW("distinct values",
            BASE SLICE("n1", GPU("a", "0") GPU("b", "0") GPU("c", "1"))
                CLAIM("new", "requests: [" REQUEST(
                                 "r", "count: 2") "], constraints: [{distinctAttribute: x.test/numa}]"),
            "n1 r=a r=c"),
        ROW("devices to prepare come last",
            BASE POOLED("a", "n1", "name: a", "devices: [{name: slow, bindingConditions: [up]}]")
                SLICE("n1", GPU("b", "0")) WANTS(""),
            "n1 r=b"));
}

TEST(an_extended_resource_that_the_node_has_itself)
{
#define PLUGGED                                                                                              \
    CLASS "{kind: Node, metadata: {name: n1}, status: {allocatable: {pods: 9, x.test/gpu: 1}}}," SLICE(      \
        "n1", GPU("a", "0")) WANTS("")
#define ASKS "containers: [{resources: {requests: {x.test/gpu: 1}}}]"
    CHECK_ROWS(
        ROW("needs no claim", PLUGGED, "n1", .pod = "{kind: Pod, metadata: {name: p}, spec: {" ASKS "}}"),
        ROW("but in 1.34 gets one beside another", PLUGGED, "cannot allocate all claims",
            .pod = USER("new", ASKS, "")),
        ROW("and not in 1.35", PLUGGED, "n1 r=a", .pod = USER("new", ASKS, ""), .release = 35));
}

TEST(preempting_for_devices_is_an_option)
{
#define FULL TWO RUNNING("x", "a") RUNNING("y", "b")
#define NOMINEE USER("new", "priority: 5", "nominatedNodeName: n1")
    CHECK_ROWS(ROW("off", FULL WANTS(""), "1 Preemption is not helpful"),
               ROW("on", FULL WANTS(WHERE(NUMA " == 1")), "n1 -y r=b", .preempts = true),
               ROW("a claim that an equal shares",
                   BASE SLICE("n1", GPU("a", "0"))
                       HELD("x", "a", "reservedFor: [{resource: pods, name: x}, {resource: pods, name: z}]")
                           USER("x", "nodeName: n1", "") "," USER("z", "nodeName: n1, priority: 5",
                                                                  "") "," WANTS(""),
                   "preemption: 0/1 nodes are available: 1 cannot allocate all claims", .preempts = true),
               ROW("the victim is gone, but not its allocation",
                   TWO HELD("x", "a", FOR("x")) RUNNING("y", "b") WANTS(""), "preemption: not eligible",
                   .preempts = true, .pod = NOMINEE),
               ROW("what has been freed is kept",
                   TWO RUNNING("y", "b") USER("big", "priority: 6", "nominatedNodeName: n1") "," WANTS(""),
                   "its devices are kept for nominated pod default/big", .preempts = true));
}

/* kube-scheduler tries every permutation of these, until its timeout. */
TEST(impossible_requests_are_refuted_within_the_bound)
{
    static const char *const claims[] = {
        CLAIM("new",
              "requests: [" REQUEST("r", "count: 17") "], constraints: [{matchAttribute: x.test/numa}]"),
        CLAIM("new",
              "requests: [" REQUEST("r", "count: 5") "], constraints: [{distinctAttribute: x.test/numa}]"),
        CLAIM("new",
              "requests: [" REQUEST("r", "count: 20," WHERE(NUMA " < 2")) REQUEST("s", "count: 1") REQUEST(
                  "t",
                  "count: 11," WHERE(
                      NUMA " < 2 && device.attributes['x.test'].id > 21")) "],"
                                                                           "constraints: [{matchAttribute: "
                                                                           "x.test/numa, requests: [t]}]"),
    };
    AUTO(buffer) devices = {0};

    for (int i = 0; i < 64; i++)
        buffer_format(&devices, "{name: g%d, attributes: {numa: {int: %d}, id: {int: %d}}},", i, i / 16, i);
    for (size_t i = 0; i < COUNT_OF(claims); i++)
        check_row(&(struct row){.name = claims[i],
                                .cluster = atom_format(BASE SLICE("n1", "%s") "%s", devices.data, claims[i]),
                                .outcome = "available: 1 cannot allocate all claims"});
}

TEST(a_costly_selector_is_not_evaluated_for_every_device)
{
#define TEN "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
    AUTO(buffer) objects = {0};

    for (int i = 0; i < 2000; i++)
        buffer_format(&objects, NODE("n%d") SLICE("n%d", GPU("a", "%d")), i, i, i, i, i);
    buffer_add(&objects, CLASS WANTS(WHERE(TEN ".exists(a, " TEN ".exists(b, " TEN ".exists(c, " TEN
                                               ".exists(d, " NUMA " < 0))))")));
    check_row(
        &(struct row){.name = "costly", .cluster = objects.data, .outcome = "timed out trying to allocate"});
}

TEST(claims_follow_their_pod_through_a_whatif)
{
    AUTO(profile) profile;
    struct cluster *cluster = cluster_of(
        BASE SLICE("n1",
                   GPU("a", "0")) "{kind: ResourceClaimTemplate, metadata: {name: t}, spec: {spec: {devices: "
                                  "{requests: [" REQUEST("r", "") "]}}}}",
        0);
    const struct pod *legacy = object_from_yaml("{kind: Pod, metadata: {name: legacy}, spec: {containers: "
                                                "[{resources: {requests: {x.test/gpu: 1}}}]}}");
    const struct pod *pod = object_from_yaml("{kind: Pod, metadata: {name: p}, spec: {resourceClaims: "
                                             "[{name: c, resourceClaimTemplateName: t}]}}");

    profile_init(&profile);
    assert_contains(outcome_in(cluster, &profile, pod), "ResourceClaim not created yet");
    pod = cluster_place(cluster, &profile, pod_make_claims(cluster, pod), cluster_host(cluster, ATOM("n1")));
    assert_contains(outcome_in(cluster, &profile, legacy), "1 in use by pod default/p");
    {
        AUTO(whatif) whatif = whatif_begin(cluster);
        cluster_remove(cluster, pod);
        pod_release_claims(cluster, pod);
        assert_int_equal(cluster->objects[KIND_DEVICE_CLAIM].count, 0);
        assert_string_equal(outcome_in(cluster, &profile, legacy), "n1 container-0-request-0=a");
    }
    assert_contains(outcome_in(cluster, &profile, legacy), "1 in use by pod default/p");
    cluster_free(cluster);
}

TEST(a_claim_that_cannot_be_read_keeps_its_devices)
{
    static const char text[] =
        "{metadata: {name: odd}, spec: {devices: {requests: [{}]}}, status: {allocation: "
        "{devices: {results: [{driver: x.test, pool: n1, device: a}]}}}}";
    AUTO(profile) profile;
    AUTO(document) document = {0};
    struct error err;
    struct cluster *cluster = cluster_of(TWO WANTS(""), 0);

    profile_init(&profile);
    cluster_put(cluster,
                decode_or_stand_in(KIND_DEVICE_CLAIM, yaml_parse(&document, text, strlen(text), &err),
                                   &(struct decode_options){0}));
    assert_true(document.failed);
    assert_string_equal(outcome_in(cluster, &profile, object_from_yaml(INCOMING)), "n1 r=b");
    cluster_free(cluster);
}

static const void *random_device_object(struct random *random)
{
    unsigned name = (unsigned)random_below(random, 4), node = (unsigned)random_below(random, 3),
             pool = (unsigned)random_below(random, 3), device = (unsigned)random_below(random, 3),
             coin = (unsigned)random_below(random, 2);
    const char *reaches[] = {
        atom_format("nodeName: n%u", node), atom_format("nodeName: n%u", pool), "allNodes: true",
        "nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: z1, operator: Exists}]}]}"};

    switch (random_below(random, 7)) {
    case 0:
        return object_from_yaml(atom_format(
            "{kind: Node, metadata: {name: n%u, labels: {z%u: a}}, status: {allocatable: {pods: 9}}}", node,
            coin));
    case 1:
    case 2:
        return object_from_yaml(atom_format("{kind: ResourceSlice, metadata: {name: s%u}, spec: {driver: "
                                            "x.test, %s, pool: {name: p%u, generation: "
                                            "%u}, devices: [" GPU("d%u", "0") GPU("e%u", "1") "]}}",
                                            name, reaches[random_below(random, 4)], pool, coin, device,
                                            device));
    case 3:
        return object_from_yaml(
            atom_format("{kind: DeviceTaintRule, metadata: {name: t}, spec: {deviceSelector: "
                        "{device: d%u}, taint: {key: k, effect: NoSchedule}}}",
                        device));
    case 4:
        return object_from_yaml(atom_format(
            "{kind: DeviceClass, metadata: {name: gpu}, spec: {" WHERE(NUMA " <= %u") "}}", coin));
    default:
        return object_from_yaml(atom_format("{kind: ResourceClaim, metadata: {name: c%u}, status: "
                                            "{allocation: {devices: {results: [{driver: x.test, "
                                            "pool: p%u, device: %c%u}]}}}}",
                                            name, pool, "de"[coin], device));
    }
}

static atom verdicts_in(struct cluster *cluster, const struct profile *profile)
{
    AUTO(attempt) attempt = attempt_begin(cluster, profile, object_from_yaml(INCOMING));
    AUTO(pointers) nodes = {0};
    AUTO(buffer) out = {0};

    attempt_filter(&attempt);
    attempt_describe_failure(&attempt, &out);
    cluster_list(cluster, KIND_NODE, &nodes);
    VEC_EACH (node, nodes)
        buffer_format(&out, " %d",
                      bitset_has(attempt.fits, cluster_host(cluster, meta_of(*node)->name)->slot));
    return atom_from(out.data);
}

TEST(kept_verdicts_equal_those_of_a_new_cluster)
{
    AUTO(profile) profile;
    size_t fitting = 0;

    profile_init(&profile);
    for (int release = 34; release <= 35; release++) {
        struct cluster *cluster = cluster_of(CLASS WANTS("count: 2"), release);
        struct random random = {(uint64_t)release};
        for (int step = 0; step < 3000; step++) {
            struct cluster *rebuilt = cluster_of("", release);
            (random_below(&random, 5) ? cluster_put : cluster_remove)(cluster, random_device_object(&random));
            for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
                MAP_EACH (entry, cluster->objects[kind])
                    cluster_put(rebuilt, entry->value);
            }
            assert_string_equal(verdicts_in(cluster, &profile), verdicts_in(rebuilt, &profile));
            fitting += text_ends_with(verdicts_in(cluster, &profile), " 1");
            cluster_free(rebuilt);
            value_sweep();
        }
        cluster_free(cluster);
    }
    assert_in_range(fitting, 600, 5400);
}

#define TWINS GPU("a", "0") GPU("b", "0")
#define COUNTED(node, amount)                                                                                \
    POOLED(node, node, "name: " node,                                                                        \
           "sharedCounters: [{name: s, counters: {m: {value: " amount "}}}], devices: [" DRAWER("a")         \
               DRAWER("b") "]")
#define DRAWER(name)                                                                                         \
    "{name: " name                                                                                           \
    ", attributes: {numa: {int: 0}}, consumesCounters: [{counterSet: s, counters: {m: {value: 1}}}]},"

TEST(a_verdict_is_lent_only_to_nodes_that_are_alike)
{
    static const struct {
        const char *name, *objects;
        bool fits;
    } lasts[] = {
        {"alike", SLICE("n1", TWINS), true},
        {"one is taken", SLICE("n1", TWINS) HELD("old", "a", ""), false},
        {"another attribute", SLICE("n1", GPU("a", "0") GPU("b", "1")), false},
        {"a taint",
         SLICE(
             "n1",
             GPU("a", "0") "{name: b, attributes: {numa: {int: 0}}, taints: [{key: k, effect: NoSchedule}]}"),
         false},
        {"enough of a counter", COUNTED("n1", "2"), true},
        {"too little of it", COUNTED("n1", "1"), false},
        {"no devices", "", false},
    };
    AUTO(profile) profile;

    profile_init(&profile);
    for (size_t i = 0; i < COUNT_OF(lasts); i++) {
        struct cluster *cluster =
            cluster_of(NODE("m1") NODE("m2") NODE("m3") BASE SLICE("m1", TWINS) SLICE("m2", TWINS)
                           COUNTED("m3", "2") WANTS("count: 2, " WHERE(NUMA " == 0")),
                       35);
        cluster_put_yaml(cluster, atom_format("[%s]", lasts[i].objects));
        if (!text_ends_with(verdicts_in(cluster, &profile), lasts[i].fits ? " 1 1 1 1" : " 1 1 1 0"))
            fail_msg("%s: %s", lasts[i].name, verdicts_in(cluster, &profile));
        cluster_free(cluster);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_names_what_is_in_the_way),
        cmocka_unit_test(only_releases_with_the_plugin_on_mention_claims),
        cmocka_unit_test(broken_pools_cost_only_what_needs_them),
        cmocka_unit_test(features_of_later_releases),
        cmocka_unit_test(an_extended_resource_that_the_node_has_itself),
        cmocka_unit_test(preempting_for_devices_is_an_option),
        cmocka_unit_test(impossible_requests_are_refuted_within_the_bound),
        cmocka_unit_test(a_costly_selector_is_not_evaluated_for_every_device),
        cmocka_unit_test(claims_follow_their_pod_through_a_whatif),
        cmocka_unit_test(a_claim_that_cannot_be_read_keeps_its_devices),
        cmocka_unit_test(kept_verdicts_equal_those_of_a_new_cluster),
        cmocka_unit_test(a_verdict_is_lent_only_to_nodes_that_are_alike),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
