#include "codec/objects/objects.h"
#include "support/manifests.h"
#include "support/unit.h"

#define OBJECT(kind, body) "{kind: " kind ", metadata: {name: x}, " body "}"
#define POD(spec) OBJECT("Pod", "spec: {" spec "}")
#define SPREAD(fields) POD("topologySpreadConstraints: [{" fields "}]")
#define NODE_TERM(term)                                                                                      \
    POD("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "     \
        "[" term "]}}}")

TEST(an_error_names_its_field_and_its_cause)
{
    static const struct {
        const char *object, *field, *cause;
    } rows[] = {
        {"{kind: Pod}", "metadata.name", "is required"},
        {"{kind: Pod, metadata: {name: x, labels: [a]}}", "metadata.labels", "found a list"},
        {"{kind: Pod, metadata: {name: x, deletionTimestamp: soon}}", "metadata.deletionTimestamp",
         "not a time"},
        {POD("containers: {name: a}"), "spec.containers", "expected a list"},
        {POD("containers: [{}, {resources: {requests: {cpu: 1 core}}}]"),
         "spec.containers[1].resources.requests.cpu", "\"1 core\" is not a quantity"},
        {POD("containers: [{resources: {limits: {memory: -1Gi}}}]"), "limits.memory", "negative"},
        {POD("containers: [{ports: [{hostPort: 65536}]}]"), "ports[0].hostPort", "between 0 and 65535"},
        {POD("priority: 2147483648"), "spec.priority", "is not between"},
        {POD("priority: 1.5"), "spec.priority", "not a whole number"},
        {POD("hostNetwork: 'true'"), "spec.hostNetwork", "expected true or false"},
        {POD("tolerations: [{effect: noSchedule}]"), "spec.tolerations[0].effect", "expected NoSchedule"},
        {POD("volumes: [{name: v, persistentVolumeClaim: {}}]"), "persistentVolumeClaim.claimName",
         "is required"},
        {SPREAD("topologyKey: zone"), "topologySpreadConstraints[0].maxSkew", "is required"},
        {SPREAD("maxSkew: 1"), "topologySpreadConstraints[0].topologyKey", "is required"},
        {NODE_TERM("{matchExpressions: [{key: a, operator: In}]}"), "matchExpressions[0].values",
         "operator In"},
        {NODE_TERM("{matchFields: [{key: spec.x, operator: In, values: [a]}]}"), "matchFields[0].key",
         "metadata.name"},
        {OBJECT("Node", "spec: {taints: [{key: a}]}"), "spec.taints[0].effect", "expected NoSchedule"},
        {OBJECT("Node", "status: {allocatable: {memory: 4GB}}"), "status.allocatable.memory",
         "not a quantity"},
        {OBJECT("Deployment", "spec: {replicas: -1}"), "spec.replicas", "is not between"},
        {OBJECT("Deployment", "spec: {template: {spec: {priority: high}}}"), "spec.template.spec.priority",
         "\"high\""},
        {OBJECT("ReplicaSet", "spec: {selector: {matchExpressions: [{key: a, operator: Gt, values: [1]}]}}"),
         "spec.selector.matchExpressions[0].operator", "found \"Gt\""},
        {OBJECT("PodDisruptionBudget", "spec: {minAvailable: 101%}"), "spec.minAvailable",
         "nor a percentage"},
        {OBJECT("PersistentVolumeClaim", "spec: {accessModes: [RWO]}"), "spec.accessModes[0]",
         "not an access mode"},
        {OBJECT("StorageClass", "volumeBindingMode: Late"), "volumeBindingMode", "WaitForFirstConsumer"},
        {OBJECT("CSINode", "spec: {drivers: [{}]}"), "spec.drivers[0].name", "is required"},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err;
        if (try_object_from_yaml(rows[i].object, &err))
            fail_msg("%s: was accepted", rows[i].object);
        if (!strstr(err.text, atom_format("%s: ", rows[i].field)) || !strstr(err.text, rows[i].cause))
            fail_msg("%s: got \"%s\"", rows[i].object, err.text);
    }
}

/* Objects are interned, so those that decode alike are one. */
TEST(what_the_api_server_would_default_decodes_alike)
{
    static const struct {
        const char *name, *brief, *full;
    } rows[] = {
        {"namespace", "{kind: Pod, metadata: {name: x}}",
         "{kind: Pod, metadata: {name: x, namespace: default}}"},
        {"limits as requests", POD("containers: [{resources: {limits: {cpu: 1}}}]"),
         POD("containers: [{resources: {limits: {cpu: 1}, requests: {cpu: 1000m}}}]")},
        {"host ports", POD("hostNetwork: true, containers: [{ports: [{containerPort: 53}]}]"),
         POD("hostNetwork: true, containers: [{ports: [{hostPort: 53, protocol: TCP, hostIP: 0.0.0.0}]}]")},
        {"image tag", POD("containers: [{image: 'host:5000/app'}]"),
         POD("containers: [{image: 'host:5000/app:latest'}]")},
        {"scheduler and grace", POD(""),
         POD("schedulerName: default-scheduler, terminationGracePeriodSeconds: 30")},
        {"allocatable", OBJECT("Node", "status: {capacity: {cpu: 2}}"),
         OBJECT("Node", "status: {capacity: {cpu: 2}, allocatable: {cpu: 2}}")},
        {"a repeated request", POD("containers: [{resources: {requests: {cpu: 1, memory: 1}}}]"),
         POD("containers: [{resources: {requests: {cpu: 2, memory: 1, cpu: 1}}}]")},
        {"repeated room", OBJECT("Node", "status: {capacity: {cpu: 1, pods: 9}}"),
         OBJECT("Node", "status: {capacity: {cpu: 2, pods: 9, cpu: 3, cpu: 1}}")},
        {"a repeated quota", OBJECT("ResourceQuota", "spec: {hard: {cpu: 9, pods: 1}}"),
         OBJECT("ResourceQuota", "spec: {hard: {cpu: 2, pods: 1, cpu: 9}}")},
        {"a repeated ratio",
         OBJECT("LimitRange", "spec: {limits: [{type: Pod, maxLimitRequestRatio: {cpu: 3}}]}"),
         OBJECT("LimitRange", "spec: {limits: [{type: Pod, maxLimitRequestRatio: {cpu: 2, cpu: 3}}]}")},
        {"null for absent", POD(""), POD("affinity: null, tolerations: null, priority: null")},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (object_from_yaml(rows[i].brief) != object_from_yaml(rows[i].full))
            fail_msg("%s: the two differ", rows[i].name);
    }
}

TEST(replicas_default_to_one_and_are_known_to_be_left_out)
{
    struct workload brief = *(const struct workload *)object_from_yaml(OBJECT("StatefulSet", "spec: {}"));

    assert_false(brief.names_replicas);
    brief.names_replicas = true;
    assert_ptr_equal(workload_intern(&brief), object_from_yaml(OBJECT("StatefulSet", "spec: {replicas: 1}")));
}

TEST(the_first_rule_that_an_eviction_matches_decides_for_a_job)
{
#define ON_DISRUPTION(action) "{action: " action ", onPodConditions: [{type: DisruptionTarget}]}"
#define ON_CODES(action, test, codes)                                                                        \
    "{action: " action ", onExitCodes: {operator: " test ", values: [" codes "]}}"
    static const struct {
        const char *rules;
        enum job_action action;
    } rows[] = {
        {"", JOB_COUNT},
        {ON_DISRUPTION("Ignore") "," ON_CODES("FailJob", "NotIn", "0"), JOB_IGNORE},
        {ON_CODES("FailJob", "NotIn", "0") "," ON_DISRUPTION("Ignore"), JOB_FAIL},
        {ON_CODES("FailJob", "In", "42") "," ON_DISRUPTION("Ignore"), JOB_IGNORE},
        {ON_CODES("Ignore", "In", "137"), JOB_COUNT},
        {ON_CODES("Ignore", "In", "137, 143"), JOB_IGNORE},
        {ON_DISRUPTION("FailIndex"), JOB_FAIL_INDEX},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct workload *job = object_from_yaml(
            atom_format(OBJECT("Job", "spec: {podFailurePolicy: {rules: [%s]}}"), rows[i].rules));
        if (job->job.on_eviction != rows[i].action)
            fail_msg("%s: got action %d", rows[i].rules, job->job.on_eviction);
    }
}

/* Snapshots keep digests, so this one may change only with its scheme. */
TEST(a_template_digest_stays_as_it_was_released)
{
    const struct workload *set =
        object_from_yaml(OBJECT("ReplicaSet", "spec: {template: {metadata: {labels: {app: a}}, spec: "
                                              "{containers: [{name: a, image: b, args: [c, d], "
                                              "resources: {limits: {cpu: 1}}}]}}}"));

    assert_string_equal(set->digest, "1:a517ae6d49755e47");
}

static const void *object_or_stand_in(enum kind kind, const char *text)
{
    AUTO(document) document = {0};
    struct error err;
    const void *object = decode_or_stand_in(kind, yaml_parse(&document, text, strlen(text), &err),
                                            &(struct decode_options){0});

    assert_true(document.failed);
    return object;
}

TEST(what_decisions_cannot_do_without_gets_a_stand_in)
{
    LIST(label) other = labels_with(NULL, ATOM("app"), ATOM("other"));
    const struct pod *pod =
        object_or_stand_in(KIND_POD, POD("nodeName: n1, priority: 7, topologySpreadConstraints: [{}]"));
    const struct node *node =
        object_or_stand_in(KIND_NODE, OBJECT("Node", "spec: {providerID: p, taints: [{key: a}]}"));
    const struct budget *narrow = object_or_stand_in(
        KIND_BUDGET, OBJECT("PodDisruptionBudget", "spec: {maxUnavailable: 101%, selector: {matchLabels: "
                                                   "{app: web}}}, status: {disruptionsAllowed: 9}"));
    const struct budget *wide = object_or_stand_in(
        KIND_BUDGET,
        OBJECT("PodDisruptionBudget",
               "spec: {selector: {matchExpressions: [{key: app, operator: Like, values: [web]}]}}"));

    assert_contains(pod->unreadable, "topologySpreadConstraints[0]");
    assert_true(pod->node_name == ATOM("n1") && pod->shape->priority == 7 && !pod->shape->spreads);
    assert_true(node->unreadable && node->provider_id == ATOM("p"));
    assert_contains(narrow->unreadable, "maxUnavailable");
    assert_true(narrow->disruptions_allowed == 0 && !narrow->max_unavailable.is_set);
    assert_false(selector_matches(narrow->selector, other));
    assert_true(selector_matches(wide->selector, other));
    assert_null(object_or_stand_in(KIND_POD, "{metadata: {}}"));
    assert_null(object_or_stand_in(KIND_STORAGE_CLASS, OBJECT("StorageClass", "volumeBindingMode: Late")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_names_its_field_and_its_cause),
        cmocka_unit_test(what_the_api_server_would_default_decodes_alike),
        cmocka_unit_test(replicas_default_to_one_and_are_known_to_be_left_out),
        cmocka_unit_test(the_first_rule_that_an_eviction_matches_decides_for_a_job),
        cmocka_unit_test(a_template_digest_stays_as_it_was_released),
        cmocka_unit_test(what_decisions_cannot_do_without_gets_a_stand_in),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
