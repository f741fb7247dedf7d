#include "codec/config/config.h"
#include "support/scratch.h"
#include "support/unit.h"

#define HEADER "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
#define PLUGINS(text) "profiles: [{plugins: {" text "}}]"
#define ARGS(plugin, text) "profiles: [{pluginConfig: [{name: " plugin ", args: {" text "}}]}]"
#define ADDED(expression)                                                                                    \
    ARGS("NodeAffinity", "addedAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{preference: "   \
                         "{matchExpressions: [" expression "]}}]}")

static void load(struct config *config, const char *body)
{
    struct error err;

    if (!config_load(config, scratch_write("c", atom_format(HEADER "%s", body)), &err))
        fail_msg("%s: %s", body, err.text);
}

static const char *running(const struct profile *profile, enum extension_point point)
{
    AUTO(buffer) text = {0};

    for (size_t i = 0; i < profile->enabled[point].count; i++) {
        enum plugin_id id = profile->enabled[point].ids[i];
        buffer_format(&text, "%s%s", i > 0 ? " " : "", plugin_infos[id].name);
        if (point == POINT_SCORE)
            buffer_format(&text, "*%d", profile->weights[id]);
    }
    return atom_text(atom_from(buffer_text(&text)));
}

TEST(other_releases_plugins_and_points_are_accepted)
{
    static const struct {
        const char *body, *warning;
    } cases[] = {
        {PLUGINS("filter: {enabled: [{name: EBSLimits}]}"), "EBSLimits: the plugin was removed"},
        {PLUGINS("multiPoint: {enabled: [{name: GCEPDLimits, weight: 0}]}"), "GCEPDLimits"},
        {PLUGINS("multiPoint: {disabled: [{name: AzureDiskLimits}]}"), NULL},
        {PLUGINS("multiPoint: {disabled: [{name: GangScheduling}]}"), "always places gangs whole"},
        {PLUGINS("multiPoint: {enabled: [{name: Coscheduling}]}, queueSort: {enabled: [{name: "
                 "Coscheduling}], disabled: [{name: '*'}]}"),
         NULL},
        {ARGS("Coscheduling",
              "kind: CoschedulingArgs, permitWaitingTimeSeconds: 60, podGroupBackoffSeconds: 0"),
         "permitWaitingTimeSeconds is ignored"},
        {PLUGINS("permit: {enabled: [{name: GangScheduling}]}"), NULL},
        {PLUGINS("multiPoint: {enabled: [{name: DeferredPodScheduling}]}"), "preempts for no resize"},
        {PLUGINS("multiPoint: {enabled: [{name: NodeDeclaredFeatures, weight: 0}]}"), NULL},
        {PLUGINS("preFilter: {enabled: [{name: NodeName}]}"), NULL},
        {PLUGINS("placementGenerate: {}, placementScore: {}, podGroupPostFilter: {}"), NULL},
        {PLUGINS("placementGenerate: {enabled: [{name: TopologyPlacementGenerator}]}"), NULL},
        {PLUGINS("placementScore: {enabled: [{name: NodeResourcesFit, weight: 2}]}"),
         "placementScore is ignored"},
        {PLUGINS("podGroupPostFilter: {enabled: [{name: DefaultPreemption}]}"),
         "podGroupPostFilter is ignored"},
        {"profiles: [{pluginConfig: [{name: CinderLimits}]}]", "CinderLimits"},
        {ARGS("VolumeBinding", "shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}]"), NULL},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(config) config = {0};
        load(&config, cases[i].body);
        const char *warning = config.warnings ? config.warnings[0] : "";
        if (list_count(config.warnings) != (cases[i].warning != NULL) ||
            !strstr(warning, atom_text(cases[i].warning)))
            fail_msg("%s: got %zu warnings: \"%s\"", cases[i].body, list_count(config.warnings), warning);
        assert_true(profile_runs(&config.profiles.items[0], POINT_FILTER, PLUGIN_DECLARED_FEATURES));
    }
}

TEST(plugins_merge_in_kube_schedulers_order)
{
    static const struct {
        const char *name, *body;
        enum extension_point point;
        const char *want;
    } cases[] = {
        {"an override goes first, and forgets its default weight",
         PLUGINS("score: {enabled: [{name: ImageLocality, weight: 5}, {name: NodeAffinity}], disabled: "
                 "[{name: VolumeBinding}, {name: PodTopologySpread}, {name: InterPodAffinity}]}"),
         POINT_SCORE,
         "ImageLocality*5 NodeAffinity*1 TaintToleration*3 NodeResourcesFit*1 "
         "DynamicResources*2 NodeResourcesBalancedAllocation*1"},
        {"a star leaves only what is named",
         PLUGINS(
             "score: {disabled: [{name: '*'}], enabled: [{name: ImageLocality}, {name: TaintToleration}]}"),
         POINT_SCORE, "ImageLocality*1 TaintToleration*1"},
        {"one point leaves the others alone", PLUGINS("filter: {disabled: [{name: '*'}]}"), POINT_POST_FILTER,
         "DynamicResources DefaultPreemption"},
        {"multiPoint keeps a default's place",
         PLUGINS("multiPoint: {enabled: [{name: DefaultPreemption}, {name: SchedulingGates}]}"),
         POINT_PRE_ENQUEUE, "SchedulingGates DynamicResources DefaultPreemption"},
        {"disabled and enabled goes last",
         PLUGINS("multiPoint: {enabled: [{name: SchedulingGates}], disabled: [{name: SchedulingGates}]}"),
         POINT_PRE_ENQUEUE, "DynamicResources DefaultPreemption SchedulingGates"},
        {"and so at one point",
         PLUGINS("postFilter: {enabled: [{name: DynamicResources}], disabled: [{name: DynamicResources}]}"),
         POINT_POST_FILTER, "DefaultPreemption DynamicResources"},
        {"score's weight beats multiPoint's",
         PLUGINS("multiPoint: {disabled: [{name: '*'}], enabled: [{name: PrioritySort}, {name: "
                 "DefaultBinder}, {name: ImageLocality, weight: 7}, {name: NodeAffinity, weight: 8}]}, "
                 "score: {enabled: [{name: TaintToleration}, {name: NodeAffinity, weight: 4}]}"),
         POINT_SCORE, "NodeAffinity*4 ImageLocality*7 TaintToleration*1"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(config) config = {0};
        load(&config, cases[i].body);
        const char *got = running(config.profiles.items, cases[i].point);
        if (strcmp(got, cases[i].want) != 0)
            fail_msg("%s: got %s", cases[i].name, got);
    }
}

TEST(mistakes_are_refused_with_their_place)
{
    static const struct {
        const char *body, *want;
    } cases[] = {
        {"\nprofile: []", "c:4: profile: unknown field"},
        {"parallelism: 1\nparallelism: 2", "c:4: parallelism: is given twice"},
        {"parallelism: 0", "c:3: parallelism: 0 is not between 1 and"},
        {"percentageOfNodesToScore: 101", "percentageOfNodesToScore: 101 is not between 0 and 100"},
        {"podInitialBackoffSeconds: 11", "podMaxBackoffSeconds: 10 is less than podInitialBackoffSeconds"},
        {"clientConnection: {qps: fast}", "clientConnection.qps: expected a number"},
        {"clientConnection: {burst: -1}", "clientConnection.burst: -1 is not between"},
        {"leaderElection: {leaseDuration: 15}", "leaderElection.leaseDuration: \"15\" is not a duration"},
        {"leaderElection: {leaseDuration: 10s}", "leaderElection: the lease duration (10s) must be longer"},
        {"leaderElection: {renewDeadline: 6s, retryPeriod: 5s}", "1.2 times the retry period"},
        {"leaderElection: {leaseduration: 60s, renewDeadline: 30s}",
         "leaderElection.leaseduration: unknown field"},
        {"leaderElection: {resourceLock: endpoints}", "resourceLock: expected leases"},
        {"profiles: [{schedulerName: a}, {}]", "profiles[1].schedulerName: is required"},
        {"profiles: [{schedulerName: ''}]", "profiles[0].schedulerName: is required"},
        {"profiles: [{schedulerName: a}, {schedulerName: a}]", "profiles[1].schedulerName: another profile"},
        {PLUGINS("score: {disabled: [{name: NodeResourceFit}]}"),
         "profiles[0].plugins.score.disabled[0].name: unknown plugin \"NodeResourceFit\"; did you mean "
         "NodeResourcesFit?"},
        {PLUGINS("filter: {enabled: [{name: SelectorSpread}]}"), "was removed from Kubernetes"},
        {PLUGINS("score: {enabled: [{name: NodePorts}]}"), "NodePorts is not a score plugin"},
        {PLUGINS("filter: {enabled: [{name: NodeName}, {name: NodeName}]}"),
         "enabled[1].name: NodeName is enabled twice"},
        {PLUGINS("scores: {}"), "plugins.scores: unknown field"},
        {PLUGINS("multiPoint: {disabled: [{name: '*'}]}"), "a profile needs PrioritySort"},
        {PLUGINS("bind: {disabled: [{name: '*'}]}"), "a profile needs DefaultBinder"},
        {"profiles: [{pluginConfig: [{name: NodeName}, {name: NodeName}]}]", "NodeName is configured twice"},
        {ARGS("NodeName", "x: 1"), "pluginConfig[0].args.x: unknown field"},
        {ARGS("NodeAffinity", "kind: NodeResourcesFitArgs"), "kind: expected NodeAffinityArgs"},
        {ARGS("NodeResourcesFit", "scoringStrategy: {}"), "scoringStrategy.type: expected LeastAllocated"},
        {ARGS("NodeResourcesFit", "scoringStrategy: {type: RequestedToCapacityRatio}"),
         "requestedToCapacityRatio: is required"},
        {ARGS("NodeResourcesFit", "scoringStrategy: {type: MostAllocated, requestedToCapacityRatio: {shape: "
                                  "[{utilization: 5}, {utilization: 5}]}}"),
         "shape[1].utilization: must be greater"},
        {ARGS("NodeResourcesFit", "ignoredResourceGroups: [a.io/b]"), "ignoredResourceGroups[0]: a group is"},
        {ARGS("NodeResourcesFit", "ignoredResources: ['a b']"), "ignoredResources[0]: \"a b\" is not a name"},
        {ARGS("NodeResourcesBalancedAllocation", "resources: [{name: cpu, weight: 2}]"),
         "weight: 2 is not between 0 and 1"},
        {ARGS("NodeResourcesBalancedAllocation", "resources: [{name: cpu}, {name: cpu}]"),
         "cpu is listed twice"},
        {ADDED("{key: a, operator: Gt, values: [x]}"), "must be one whole number"},
        {ADDED("{key: a, operator: Exists, values: [x]}"), "must be empty"},
        {ARGS("PodTopologySpread",
              "defaultConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule}]"),
         "defaultingType: must be List"},
        {ARGS("PodTopologySpread", "defaultConstraints: [{maxSkew: 1, topologyKey: z}]"),
         "whenUnsatisfiable: is required"},
        {ARGS("PodTopologySpread",
              "defaultConstraints: [&c {maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule}, *c]"),
         "defaultConstraints[1]: repeats"},
        {ARGS("InterPodAffinity", "hardPodAffinityWeight: 101"), "101 is not between 0 and 100"},
        {ARGS("DefaultPreemption", "minCandidateNodesPercentage: 0, minCandidateNodesAbsolute: 0"),
         "cannot be 0"},
        {"extenders: [{urlPrefix: localhost, filterVerb: f}]",
         "extenders[0].urlPrefix: must start with http"},
        {"extenders: [{urlPrefix: 'http://a', prioritizeVerb: p}]", "weight: must be positive"},
        {"extenders: [&e {urlPrefix: 'http://a', bindVerb: b}, *e]", "extenders[1].bindVerb: only one"},
        {"extenders: [{managedResources: [{name: cpu}]}]", "cpu is not an extended resource"},
        {"extenders: [&e {managedResources: [{name: a.io/b}]}, *e]", "a.io/b is managed twice"},
        {"extenders: [{tlsConfig: {keyData: 'se*ret'}}]", "tlsConfig.keyData: is not base64"},
        {"extenders: [{tlsConfig: {caData: Y2Ex-Y2Ey}}]", "tlsConfig.caData: is not base64"},
        {"extenders: [{tlsConfig: {insecure: true, caFile: ca}}]", "cannot be true when a CA is given"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(config) config = {0};
        struct error err = {.text = "accepted"};
        if (config_load(&config, scratch_write("c", atom_format(HEADER "%s", cases[i].body)), &err) ||
            !strstr(err.text, cases[i].want))
            fail_msg("%s: got \"%s\", want \"%s\"", cases[i].body, err.text, cases[i].want);
        assert_int_equal(config.profiles.count, 0);
    }
}

TEST(other_files_are_refused)
{
    AUTO(config) config = {0};
    struct error err;

    assert_false(config_load(&config, scratch_write("c", ""), &err));
    assert_string_equal(err.text, "c: expected a KubeSchedulerConfiguration, found nothing");
    assert_false(config_load(
        &config,
        scratch_write("c",
                      "kind: KubeSchedulerConfiguration\napiVersion: kubescheduler.config.k8s.io/v1beta3"),
        &err));
    assert_contains(err.text, "c:2: apiVersion: expected kubescheduler.config.k8s.io/v1,");
}

static const char everything[] =
    "parallelism: 4\n"
    "percentageOfNodesToScore: 50\n"
    "podInitialBackoffSeconds: 2\n"
    "podMaxBackoffSeconds: 20\n"
    "delayCacheUntilActive: true\n"
    "clientConnection: {kubeconfig: k, qps: 0.5, burst: 7, contentType: application/json}\n"
    "leaderElection: {leaseDuration: 137s, renewDeadline: 107s, retryPeriod: 26s, resourceName: mine}\n"
    "profiles:\n"
    "- schedulerName: plain\n"
    "  plugins: {filter: {disabled: [{name: SelectorSpread}]}}\n"
    "- schedulerName: packer\n"
    "  plugins: {score: {enabled: [{name: ImageLocality, weight: 9}], disabled: [{name: NodeAffinity}]}}\n"
    "  pluginConfig:\n"
    "  - name: NodeResourcesFit\n"
    "    args:\n"
    "      ignoredResources: [a.io/x]\n"
    "      ignoredResourceGroups: [b.io]\n"
    "      scoringStrategy:\n"
    "        type: RequestedToCapacityRatio\n"
    "        resources: [{name: cpu, weight: 3}, {name: a.io/gpu}]\n"
    "        requestedToCapacityRatio:\n"
    "          shape: [{utilization: 10, score: 10}, {utilization: 40}, {utilization: 90, score: 3}]\n"
    "  - {name: NodeResourcesBalancedAllocation, args: {resources: [{name: a.io/gpu}]}}\n"
    "  - {name: InterPodAffinity, args: {hardPodAffinityWeight: 0, ignorePreferredTermsOfExistingPods: "
    "true}}\n"
    "  - {name: DefaultPreemption, args: {minCandidateNodesAbsolute: 5, strictBudgets: true}}\n"
    "  - {name: VolumeBinding, args: {bindTimeoutSeconds: 30}}\n"
    "  - name: PodTopologySpread\n"
    "    args:\n"
    "      defaultingType: List\n"
    "      defaultConstraints:\n"
    "      - {maxSkew: 2, topologyKey: z, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor}\n"
    "  - name: NodeAffinity\n"
    "    args:\n"
    "      addedAffinity:\n"
    "        requiredDuringSchedulingIgnoredDuringExecution:\n"
    "          nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: NotIn, values: [n1]}]}]\n"
    "        preferredDuringSchedulingIgnoredDuringExecution:\n"
    "        - {weight: 5, preference: {matchExpressions: [{key: g, operator: Gt, values: ['3']}]}}\n"
    "extenders:\n"
    "- {urlPrefix: 'http://me:secret@127.0.0.1/a', filterVerb: f, ignorable: true, httpTimeout: 250ms}\n"
    "- urlPrefix: https://127.0.0.1/b\n"
    "  bindVerb: bind\n"
    "  tlsConfig: {caData: Y2E=, certData: Y2VydA==, keyData: a2V5}\n"
    "  managedResources: [{name: c.io/y, ignoredByScheduler: true}, {name: c.io/z}]\n";

TEST(every_setting_arrives)
{
    AUTO(config) config = {0};

    load(&config, everything);
    const struct profile *packer = config_profile(&config, ATOM("packer"));
    const struct extender *extenders = config.extenders.items;
    const int32_t curve[][2] = {{0, 100}, {10, 100}, {11, 97}, {39, 4}, {40, 0}, {41, 0}, {42, 1}, {100, 30}};
    for (size_t i = 0; i < COUNT_OF(curve); i++)
        assert_int_equal(packer->fit_curve.scores[curve[i][0]], curve[i][1]);
    assert_null(config_profile(&config, ATOM("default-scheduler")));
    assert_true(config.qps == 0.5 && config.burst == 7 && config.max_backoff_ms == 20000);
    assert_true(config.election.enabled && config.election.lease_duration_ms == 137000);
    assert_string_equal(config.election.namespace, "kube-system");
    assert_int_equal(resources_get(packer->fit_resources, ATOM("a.io/gpu")), 1);
    assert_true(packer->strict_budgets && packer->min_candidates == 5 &&
                packer->min_candidates_percent == 10);
    assert_true(packer->hard_affinity_weight == 0 && packer->ignore_existing_preferences);
    assert_true(!packer->system_default_spreads && packer->default_spreads[0]->honour_taints);
    assert_int_equal(packer->bind_timeout_ms, 30000);
    assert_ptr_equal(packer->ignored_resources, list_from((atom[]){ATOM("a.io/x"), ATOM("c.io/y")}, 2));
    assert_true(list_has(config.profiles.items[0].ignored_resources, ATOM("c.io/y")));
    assert_true(extenders[0].timeout_ms == 5000 && extenders[1].ignorable && extenders[1].timeout_ms == 250);
    assert_string_equal(extenders[0].cert_pem, "cert");
    assert_int_equal(list_count(config.warnings), 3);
    assert_string_equal(config.warnings[0], "percentageOfNodesToScore is ignored: berth scores every node");
}

TEST(what_is_written_loads_the_same_without_secrets)
{
    AUTO(config) config = {0};
    AUTO(config) again = {0};
    AUTO(buffer) text = {0};
    struct error err;

    load(&config, everything);
    config_write(&config, &(struct features){.chosen_release = RELEASE_NEWEST},
                 &(struct json){.out = &text, .pretty = true});
    assert_null(strstr(text.data, "secret"));
    assert_null(strstr(text.data, "a2V5"));
    if (!config_load(&again, scratch_write("c", text.data), &err))
        fail_msg("%s", err.text);
    for (size_t i = 0; i < 2; i++) {
        const struct profile *a = &config.profiles.items[i], *b = &again.profiles.items[i];
        for (enum extension_point point = 0; point < POINT_COUNT; point++)
            assert_string_equal(running(a, point), running(b, point));
        assert_memory_equal(a->fit_curve.scores, b->fit_curve.scores, sizeof a->fit_curve.scores);
        assert_true(a->fit_resources == b->fit_resources && a->balanced_resources == b->balanced_resources);
        assert_true(a->ignored_resources == b->ignored_resources && a->default_spreads == b->default_spreads);
        assert_true(a->added_affinity == b->added_affinity && a->added_preferences == b->added_preferences);
        assert_true(a->strict_budgets == b->strict_budgets && a->bind_timeout_ms == b->bind_timeout_ms);
    }
    assert_true(again.qps == 0.5 && again.election.retry_period_ms == 26000 && !again.warnings);
    assert_string_equal(again.extenders.items[0].ca_pem, "ca");
    assert_string_equal(again.extenders.items[1].url_prefix, "http://127.0.0.1/a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(other_releases_plugins_and_points_are_accepted),
        SCRATCH_TEST(plugins_merge_in_kube_schedulers_order),
        SCRATCH_TEST(mistakes_are_refused_with_their_place),
        SCRATCH_TEST(other_files_are_refused),
        SCRATCH_TEST(every_setting_arrives),
        SCRATCH_TEST(what_is_written_loads_the_same_without_secrets),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
