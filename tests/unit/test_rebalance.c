#include "codec/config/config.h"
#include "codec/format/yaml.h"
#include "plan/rebalance/rebalance.h"
#include "render/rebalance/words.h"
#include "support/manifests.h"
#include "support/unit.h"

#define SPREAD(key, mode)                                                                                    \
    "topologySpreadConstraints: [{topologyKey: " key ", maxSkew: 1, whenUnsatisfiable: " mode                \
    ", labelSelector: {matchLabels: {app: web}}}]"
#define BY_ZONE SPREAD("zone", "DoNotSchedule")
#define REQUIRES(kind, app, key)                                                                             \
    "affinity: {" kind ": {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " key              \
    ", labelSelector: {matchLabels: {app: " app "}}}]}}"
#define PREFERS_ZONE_C                                                                                       \
    "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 5, preference: "   \
    "{matchExpressions: [{key: zone, operator: In, values: [c]}]}}]}}"
#define TAINTED "taints: [{key: team, value: ml, effect: NoSchedule}]"

struct scene {
    struct setting setting;
    struct rebalance_options options;
    struct rebalance plan;
};

static struct scene scene_new(void)
{
    struct scene scene = {.setting = {.cluster = cluster_new()},
                          .options = {.policy = rebalance_policy_empty(), .keeps_holds = true}};

    config_init(&scene.setting.config);
    for (enum rebalance_goal goal = 0; goal <= GOAL_ROOM; goal++)
        scene.options.policy = rebalance_policy_with(scene.options.policy, goal);
    return scene;
}

static void scene_free(struct scene *scene)
{
    rebalance_free(&scene->plan);
    setting_free(&scene->setting);
    value_sweep();
}

static atom next_word(const char **at)
{
    size_t length = strcspn(*at, " ");
    atom word = atom_from_bytes(*at, length);

    *at += length + strspn(*at + length, " ");
    return word;
}

static void put(struct scene *scene, const char *yaml)
{
    cluster_put(scene->setting.cluster, object_from_yaml(yaml));
}

/* The first letter of each is its zone. */
static void nodes(struct scene *scene, const char *names, int cpu, const char *spec)
{
    for (atom name; (name = next_word(&names));)
        put(scene, atom_format("{kind: Node, metadata: {name: %s, labels: {host: %s, zone: %c}}, spec: {%s},"
                               " status: {allocatable: {cpu: %d, memory: 1Gi, pods: 110}}}",
                               name, name, *name, spec, cpu));
}

struct app {
    const char *name, *on; /* a node for each pod; "-" for none */
    int cpu;
    const char *spec, *meta, *container;
    bool bare;
};

static void pods(struct scene *scene, struct app app)
{
    int index = 0;

    for (atom node; (node = next_word(&app.on));)
        put(scene,
            atom_format(
                "{kind: Pod, metadata: {name: %s-%d, namespace: shop, labels: {app: %s}, ownerReferences:"
                " [{apiVersion: apps/v1, kind: ReplicaSet, name: %s, controller: %s}], %s},"
                " spec: {nodeName: '%s', containers: [{name: c, resources: {requests: {cpu: %d}}, %s}], %s},"
                " status: {conditions: [{type: Ready, status: 'True'}]}}",
                app.name, index++, app.name, app.name, app.bare ? "false" : "true", atom_text(app.meta),
                *node == '-' ? "" : node, app.cpu, atom_text(app.container), atom_text(app.spec)));
}

static const struct rebalance_policy *try_policy(const char *fields, struct error *err)
{
    AUTO(document) document = {0};
    atom text = atom_format("{apiVersion: descheduler/v1alpha2, kind: DeschedulerPolicy, %s}", fields);
    const struct rebalance_policy *policy =
        descheduler_policy_decode(yaml_parse(&document, text, strlen(text), err));

    *err = document.error;
    return policy;
}

static atom profile(const char *plugin, const char *args, const char *evictor)
{
    return atom_format(
        "profiles: [{name: p, plugins: {balance: {enabled: [%s]}}, pluginConfig: [{name: %s, args: {%s}},"
        " {name: DefaultEvictor, args: {%s}}]}]",
        plugin, plugin, atom_text(args), atom_text(evictor));
}

static void follow(struct scene *scene, const char *fields)
{
    struct error err;

    if (!(scene->options.policy = try_policy(fields, &err)))
        fail_msg("%s", err.text);
}

/* "web-0:a1>c1@1 ...". A second plan must have nothing to add, unless a limit has cut the first short. */
static const char *moves(struct scene *scene)
{
    AUTO(whatif) whatif = whatif_begin(scene->setting.cluster);
    AUTO(pointers) evicted = {0};
    AUTO(buffer) text = {0};
    struct rebalance_options again = scene->options;

    rebalance_free(&scene->plan);
    scene->plan = rebalance_plan(&scene->setting, &scene->options);
    VEC_EACH (move, scene->plan.moves) {
        buffer_separate(&text, " ");
        buffer_format(&text, "%s:%s>%s@%d", move->pod->meta->name, move->pod->node_name,
                      move->replacement->node_name, move->wave);
        pointers_add(&evicted, move->pod);
    }
    again.evicted = &evicted;

    AUTO(rebalance) second = rebalance_plan(&scene->setting, &again);
    if (!scene->plan.stopped && second.moves.count > 0)
        fail_msg("after %s, a second run moves %s: %s", text.data, object_name(second.moves.items->pod),
                 second.moves.items->detail);
    return atom_text(atom_from(text.data));
}

static size_t count_moves(struct scene *scene)
{
    moves(scene);
    return scene->plan.moves.count;
}

static void assert_stays(struct scene *scene, const char *why)
{
    assert_string_equal(moves(scene), "");
    assert_int_equal(scene->plan.unmended.count, 1);
    assert_contains(scene->plan.unmended.items[0].detail, why);
}

static int fewest_moves(const int *counts, int zones)
{
    int best = INT32_MAX;

    for (int floor = 0; floor < 10; floor++) {
        int surplus = 0, deficit = 0, total = 0;

        for (int zone = 0; zone < zones; zone++) {
            surplus += MAX(counts[zone] - floor - 1, 0);
            deficit += MAX(floor - counts[zone], 0);
            total += counts[zone];
        }
        if (total >= floor * zones && total <= (floor + 1) * zones)
            best = MIN(best, MAX(surplus, deficit));
    }
    return best;
}

TEST(any_skew_is_mended_with_the_fewest_moves)
{
    struct random random = {1};

    for (int round = 0; round < 60; round++) {
        AUTO(scene) scene = scene_new();
        AUTO(buffer) on = {0};
        int counts[4];

        nodes(&scene, "a1 a2 b1 b2 c1 c2 d1 d2", 99, "");
        for (size_t zone = 0; zone < COUNT_OF(counts); zone++) {
            counts[zone] = (int)random_below(&random, 9);
            for (int i = 0; i < counts[zone]; i++)
                buffer_format(&on, "%c%d ", (int)('a' + zone), 1 + (int)random_below(&random, 2));
        }
        scene.options.keeps_holds = round % 2;
        pods(&scene, (struct app){"web", buffer_text(&on), 1, .spec = BY_ZONE});
        if (count_moves(&scene) != (size_t)fewest_moves(counts, COUNT_OF(counts)) ||
            scene.plan.unmended.count > 0)
            fail_msg("from %s: %s", on.data, moves(&scene));
    }
}

TEST(a_zone_that_is_full_or_still_away_takes_nothing)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 b1", 4, "");
    nodes(&scene, "c1", 4, "unschedulable: true");
    pods(&scene, (struct app){"web", "a1 a1 b1 b1", 1, .spec = BY_ZONE});
    assert_stays(&scene, "zone=a has 2 such pods and the emptiest 0");
    nodes(&scene, "c1", 4, "");
    assert_string_equal(moves(&scene), "web-0:a1>c1@1");
    pods(&scene, (struct app){"db", "c1", 4, .bare = true});
    assert_stays(&scene, "Insufficient cpu");
}

TEST(only_a_lasting_taint_drives_pods_away)
{
    static const struct {
        const char *spec;
        size_t moves;
    } cases[] = {
        {TAINTED, 1},
        {"taints: [{key: team, effect: PreferNoSchedule}]", 0},
        {"taints: [{key: node.kubernetes.io/memory-pressure, effect: NoSchedule}]", 0},
        {"unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]", 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(scene) scene = scene_new();

        nodes(&scene, "a1", 4, cases[i].spec);
        nodes(&scene, "a2", 4, "");
        pods(&scene, (struct app){"web", "a1", .cpu = 1});
        if (count_moves(&scene) != cases[i].moves || scene.plan.unmended.count > 0)
            fail_msg("%s: %s", cases[i].spec, moves(&scene));
    }
}

TEST(a_node_that_would_soon_evict_the_pod_is_no_better)
{
    for (size_t lasts = 0; lasts <= 1; lasts++) {
        AUTO(scene) scene = scene_new();

        nodes(&scene, "a1", 4, TAINTED);
        nodes(&scene, "a2", 4, "taints: [{key: spot, effect: NoExecute}]");
        pods(&scene, (struct app){"web", "a1", .cpu = 1,
                                  .spec = atom_format(
                                      "tolerations: [{key: spot, operator: Exists, effect: NoExecute%s}]",
                                      lasts ? "" : ", tolerationSeconds: 60")});
        assert_int_equal(count_moves(&scene), lasts);
    }
}

TEST(a_move_waits_for_the_one_that_frees_its_room)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 b1 c1", 2, "");
    pods(&scene, (struct app){"api", "a1", 2, .spec = "nodeSelector: {zone: b}"});
    pods(&scene, (struct app){"web", "b1", 2, .spec = "nodeSelector: {zone: c}"});
    assert_string_equal(moves(&scene), "web-0:b1>c1@1 api-0:a1>b1@2");
    assert_int_equal(scene.plan.unmended.count, 0);
}

TEST(of_pods_that_must_be_apart_the_one_in_most_conflicts_goes)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 a2", 8, "");
    pods(&scene, (struct app){"api", "a1 a1 a1", 1, .spec = REQUIRES("podAntiAffinity", "web", "host")});
    pods(&scene, (struct app){"web", "a1", .cpu = 1});
    assert_string_equal(moves(&scene), "web-0:a1>a2@1");
}

TEST(the_conflict_that_is_named_does_not_depend_on_the_order_of_the_input)
{
    const struct app rivals[] = {
        {"api", "a1", 1, .spec = REQUIRES("podAntiAffinity", "web", "host"), .bare = true},
        {"db", "a1", 1, .spec = REQUIRES("podAntiAffinity", "web", "zone"), .bare = true}};

    for (size_t first = 0; first < COUNT_OF(rivals); first++) {
        AUTO(scene) scene = scene_new();

        nodes(&scene, "a1 b1", 8, "");
        pods(&scene, rivals[first]);
        pods(&scene, rivals[1 - first]);
        pods(&scene, (struct app){"web", "a1", .cpu = 1});
        assert_string_equal(moves(&scene), "web-0:a1>b1@1");
        assert_contains(scene.plan.moves.items[0].detail, "parts it from 1 pod in host=a1");
    }
}

#define SHUNS_ALL_BUT(apps)                                                                                  \
    "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, "     \
    "labelSelector: {matchExpressions: [{key: app, operator: NotIn, values: [" apps "]}]}}]}}"

TEST(a_conflict_counts_the_pods_of_one_term_and_none_that_make_an_exception)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 a2", 8, "");
    pods(&scene, (struct app){"web", "a1", .cpu = 1});
    pods(&scene, (struct app){"api", "a1", 1, .spec = SHUNS_ALL_BUT("api, db, job, web"), .bare = true});
    pods(&scene, (struct app){"db", "a2", 1, .spec = SHUNS_ALL_BUT("api"), .bare = true});
    assert_string_equal(moves(&scene), "");
    assert_int_equal(scene.plan.unmended.count, 0);

    nodes(&scene, "a3", 8, "");
    pods(&scene, (struct app){"db", "a1 a1", 1, .spec = SHUNS_ALL_BUT("api, db, job"), .bare = true});
    pods(&scene, (struct app){"job", "a1", 1, .spec = SHUNS_ALL_BUT("api, db, job, other"), .bare = true});
    nodes(&scene, "a2", 0, "");
    assert_string_equal(moves(&scene), "web-0:a1>a3@1");
    assert_contains(scene.plan.moves.items[0].detail, "parts it from 2 pods in host=a1");
}

TEST(a_term_that_both_pods_have_is_counted_once)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 a2", 8, "");
    pods(&scene, (struct app){"web", "a1", 1, .spec = SHUNS_ALL_BUT("api")});
    pods(&scene, (struct app){"api", "a1", .cpu = 1});
    assert_string_equal(moves(&scene), "");
    assert_int_equal(scene.plan.unmended.count, 0);

    pods(&scene, (struct app){"db", "a1", 1, .spec = SHUNS_ALL_BUT("api"), .bare = true});
    assert_string_equal(moves(&scene), "web-0:a1>a2@1");
    assert_contains(scene.plan.moves.items[0].detail, "parts it from 1 pod in host=a1");
}

TEST(a_pod_follows_the_one_that_it_needs_which_is_never_taken_from_it)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 b1", 8, "");
    pods(&scene, (struct app){"db", "b1", .cpu = 1});
    pods(&scene,
         (struct app){"web", "a1", 1,
                      .spec = REQUIRES("podAffinity", "db", "zone") ", tolerations: [{operator: Exists}]"});
    pods(&scene, (struct app){"only", "a1", 1, .spec = REQUIRES("podAffinity", "only", "zone")});
    assert_string_equal(moves(&scene), "web-0:a1>b1@1");
    assert_int_equal(scene.plan.unmended.count, 0);

    pods(&scene,
         (struct app){"web", "b1", 1,
                      .spec = REQUIRES("podAffinity", "db", "zone") ", tolerations: [{operator: Exists}]"});
    nodes(&scene, "b1", 8, TAINTED);
    assert_stays(&scene, "other pods must be near it");
    nodes(&scene, "b2", 1, "");
    assert_string_equal(moves(&scene), "db-0:b1>b2@1");
}

TEST(a_run_sends_no_pod_after_one_that_has_no_node_yet)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 b1", 8, "");
    pods(&scene, (struct app){"db", "-", 1, .spec = "nodeSelector: {zone: b}"});
    pods(&scene, (struct app){"web", "a1", 1, .spec = REQUIRES("podAffinity", "db", "zone")});
    assert_string_equal(moves(&scene), "web-0:a1>b1@1");

    scene.options.awaits_refusal = true;
    rebalance_free(&scene.plan);
    scene.plan = rebalance_plan(&scene.setting, &scene.options);
    assert_int_equal(scene.plan.moves.count, 0);
    assert_contains(scene.plan.unmended.items[0].detail, "has yet to be scheduled");
    assert_string_equal(moves(&scene), "web-0:a1>b1@1"); /* that plan has left it on its node */
}

TEST(a_protected_pod_stays_and_the_plan_says_why)
{
    static const struct {
        struct app app;
        const char *evictor, *why; /* NULL if it moves */
    } cases[] = {
        {{.bare = true}, "", "no controller"},
        {{.meta = "annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}"},
         "",
         "safe-to-evict=false"},
        {{.meta = "annotations: {karpenter.sh/do-not-disrupt: 'true'}"}, "", "do-not-disrupt"},
        {{.meta = "annotations: {berth/gang-size: '2'}"}, "", "would stop without it"},
        {{.spec = "volumes: [{name: v, emptyDir: {}}]"}, "", "local storage"},
        {{.spec = "volumes: [{name: v, emptyDir: {}}]"}, "evictLocalStoragePods: true", NULL},
        {{.spec = "volumes: [{name: v, hostPath: {path: /x}}]"},
         "podProtections: {defaultDisabled: [PodsWithLocalStorage]}",
         NULL},
        {{.spec = "priority: 2000000000"}, "", "critical"},
        {{.spec = "priority: 2000000000", .meta = "annotations: {descheduler.alpha.kubernetes.io/evict: ''}"},
         "",
         NULL},
        {{.spec = "priority: 2000000000",
          .meta = "annotations: {descheduler.alpha.kubernetes.io/evict: 'false'}"},
         "",
         "critical"},
        {{.spec = "priority: 100"}, "priorityThreshold: {value: 100}", "its priority"},
        {{.spec = "priority: 99"}, "priorityThreshold: {value: 100}", NULL},
        {{.spec = "priority: 0"}, "priorityThreshold: {name: absent}", "was not found"},
        {{.spec = "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"},
         "ignorePvcPods: true",
         "volume claims"},
        {{.meta = "annotations: {descheduler.alpha.kubernetes.io/prefer-no-eviction: ''}"}, "", NULL},
        {{.meta = "annotations: {descheduler.alpha.kubernetes.io/prefer-no-eviction: ''}"},
         "noEvictionPolicy: Mandatory",
         "prefer-no"},
        {{0}, "podProtections: {extraEnabled: [PodsWithoutPDB]}", "without a budget"},
        {{0}, "minReplicas: 2", "fewer than 2"},
        {{0}, "minPodAge: 5m", "less than 5m"},
        {{0}, "labelSelector: {matchLabels: {app: other}}", "does not select"},
        {{0}, "nodeSelector: zone=z", "no better node"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(scene) scene = scene_new();
        struct app app = cases[i].app;

        app.name = "web";
        app.on = "a1";
        nodes(&scene, "a1", 4, TAINTED);
        nodes(&scene, "a2", 4, "");
        pods(&scene, app);
        follow(&scene, profile("RemovePodsViolatingNodeTaints", "", cases[i].evictor));
        if (cases[i].why)
            assert_stays(&scene, cases[i].why);
        else if (count_moves(&scene) != 1)
            fail_msg("case %zu does not move", i);
    }
}

TEST(a_budget_sets_the_waves_and_blocks_only_if_it_allows_nothing)
{
    AUTO(scene) scene = scene_new();
    const char *budget = "{kind: PodDisruptionBudget, metadata: {name: web, namespace: shop},"
                         " spec: {minAvailable: %d, selector: {matchLabels: {app: web}}}}";

    nodes(&scene, "a1", 9, TAINTED);
    nodes(&scene, "a2", 9, "");
    pods(&scene, (struct app){"web", "a1 a1 a1 a2 a2 a2 a2 a2", .cpu = 1});
    assert_string_equal(moves(&scene), "web-0:a1>a2@1 web-1:a1>a2@1 web-2:a1>a2@2");
    put(&scene, atom_format(budget, 7));
    assert_string_equal(moves(&scene), "web-0:a1>a2@1 web-1:a1>a2@2 web-2:a1>a2@3");
    put(&scene, atom_format(budget, 8));
    assert_stays(&scene, "needs 8 healthy pods");
    put(&scene, atom_format(budget, 0));
    scene.setting.unknown_kinds = KIND_BIT(KIND_BUDGET);
    assert_stays(&scene, "budgets are not known");
}

TEST(a_policy_chooses_pods_and_taints_and_limits_the_moves)
{
    static const struct {
        const char *top, *args;
        size_t moves;
    } cases[] = {
        {"", "", 4},
        {"maxNoOfPodsToEvictTotal: 3,", "", 3},
        {"maxNoOfPodsToEvictTotal: 0,", "", 0},
        {"maxNoOfPodsToEvictPerNode: 1,", "", 2},
        {"maxNoOfPodsToEvictPerNamespace: 1,", "", 1},
        {"nodeSelector: 'host!=a1',", "", 2},
        {"", "namespaces: {exclude: [shop]}", 0},
        {"", "namespaces: {include: [shop]}", 4},
        {"", "labelSelector: {matchLabels: {app: db}}", 0},
        {"", "excludedTaints: [team=ml]", 0},
        {"", "excludedTaints: [team=web]", 4},
        {"", "includedTaints: [other]", 0},
        {"", "includedTaints: []", 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(scene) scene = scene_new();

        nodes(&scene, "a1 a2", 4, TAINTED);
        nodes(&scene, "a3", 4, "");
        pods(&scene, (struct app){"web", "a1 a1 a2 a2", .cpu = 1});
        follow(&scene, atom_format("%s %s", cases[i].top,
                                   profile("RemovePodsViolatingNodeTaints", cases[i].args, "")));
        if (count_moves(&scene) != cases[i].moves)
            fail_msg("%s %s: %s", cases[i].top, cases[i].args, moves(&scene));
    }
}

TEST(a_preference_moves_a_pod_only_if_asked_and_only_if_it_will_be_met)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1", 64, "");
    nodes(&scene, "b1", 2, "taints: [{key: spot, effect: PreferNoSchedule}]");
    pods(&scene, (struct app){"web", "a1 a1", 1, .spec = SPREAD("zone", "ScheduleAnyway")});
    assert_string_equal(moves(&scene), "");
    follow(&scene,
           profile("RemovePodsViolatingTopologySpreadConstraint", "constraints: [ScheduleAnyway]", ""));
    assert_string_equal(moves(&scene), "web-0:a1>b1@1");
    follow(&scene, profile("RemoveDuplicates", "", ""));
    assert_string_equal(moves(&scene), "web-0:a1>b1@1");
    scene.options.keeps_holds = false; /* by itself, the scheduler would send it back */
    assert_string_equal(moves(&scene), "");
    assert_int_equal(scene.plan.unmended.count, 0);
}

TEST(a_full_node_is_relieved_unless_that_would_only_fill_another)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 a2 a3", 10, "");
    pods(&scene, (struct app){"huge", "a1", .cpu = 6});
    pods(&scene, (struct app){"web", "a2 a2 a2", .cpu = 1});
    pods(&scene, (struct app){"api", "a2", .cpu = 4});
    follow(&scene, profile("LowNodeUtilization", "thresholds: {cpu: 20}, targetThresholds: {cpu: 50}", ""));
    assert_string_equal(moves(&scene), "api-0:a2>a3@1");
    follow(&scene, profile("LowNodeUtilization",
                           "thresholds: {cpu: 20}, targetThresholds: {cpu: 50}, numberOfNodes: 1", ""));
    assert_string_equal(moves(&scene), "");
    follow(&scene,
           profile("LowNodeUtilization",
                   "thresholds: {cpu: 25}, targetThresholds: {cpu: 20.5}, useDeviationThresholds: true", ""));
    assert_string_equal(moves(&scene), "api-0:a2>a3@1");
}

TEST(room_is_made_on_the_node_that_takes_the_fewest_moves)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 a2 a3", 8, "");
    pods(&scene, (struct app){"web", "a1 a1 a1 a1 a1", .cpu = 1});
    pods(&scene, (struct app){"api", "a2 a2", .cpu = 2});
    pods(&scene, (struct app){"db", "a3", 4, .bare = true});
    pods(&scene, (struct app){"large", "-", .cpu = 8});
    assert_int_equal(count_moves(&scene), 2);
    assert_string_equal(scene.plan.arrivals.items[0].pod->node_name, "a2");
    assert_int_equal(scene.plan.arrivals.items[0].wave, 2);

    AUTO(map) holds = {0};
    rebalance_list_holds(scene.setting.cluster, &scene.plan, &holds);
    LIST(hold) listed = map_get(&holds, ATOM("a2"), NULL);
    assert_int_equal(list_count(listed), 2);
    assert_true(listed[1]->controller_name == ATOM("large") && listed[1]->node_name == ATOM("a2"));

    scene.options.keeps_holds = false;
    assert_stays(&scene, "keeps no holds");
}

TEST(no_pod_moves_for_one_that_would_stay_pending)
{
    static const struct {
        int cpu;
        const char *spec, *why;
    } cases[] = {
        {9, "", "no move would help"},
        {8, "nodeSelector: {zone: z}", "no move would help"},
        {7, "", "all the nodes together have 6 free"},
        {6, "", "no other node has room for it"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(scene) scene = scene_new();

        nodes(&scene, "a1 a2", 8, "");
        pods(&scene, (struct app){"web", "a1 a2", .cpu = 5});
        pods(&scene, (struct app){"large", "-", cases[i].cpu, .spec = cases[i].spec});
        assert_stays(&scene, cases[i].why);
    }
}

TEST(a_pod_that_has_the_port_makes_way)
{
    AUTO(scene) scene = scene_new();
    const char *port = "ports: [{containerPort: 80, hostPort: 80}]";

    nodes(&scene, "a1 b1", 8, "");
    pods(&scene, (struct app){"api", "a1 a1", .cpu = 1});
    pods(&scene, (struct app){"web", "a1", 1, .container = port});
    pods(&scene, (struct app){"edge", "-", 1, "nodeSelector: {zone: a}", .container = port});
    assert_string_equal(moves(&scene), "web-0:a1>b1@1");
}

TEST(a_gang_gets_its_cheapest_domain_or_nothing_moves)
{
    AUTO(scene) scene = scene_new();
    const char *gang = "annotations: {berth/gang-size: '2', berth/topology-required: zone}";

    nodes(&scene, "a1 a2 b1 b2", 4, "");
    pods(&scene, (struct app){"web", "a1 a1 a2 b1 b2", .cpu = 1});
    pods(&scene, (struct app){"train", "- -", 4, .meta = gang});
    assert_int_equal(count_moves(&scene), 2);
    assert_int_equal(scene.plan.arrivals.count, 2);
    VEC_EACH (move, scene.plan.moves)
        assert_true(*move->pod->node_name == 'b' && *move->replacement->node_name == 'a');
    pods(&scene, (struct app){"db", "a1 b2", 1, .bare = true});
    assert_stays(&scene, "gang shop/train is pending");
}

TEST(a_search_that_is_cut_short_keeps_its_moves_and_says_so)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 b1", 99, "");
    pods(&scene, (struct app){"web", "a1 a1 a1 a1 a1 a1 a1 a1 a1 a1", 1, .spec = BY_ZONE});
    scene.options.work_limit = 1000;
    assert_in_range(count_moves(&scene), 1, 4);
    assert_true(scene.plan.stopped);
    assert_contains(scene.plan.unmended.items[0].detail, "stopped at its limit");
    assert_contains(scene.setting.warnings.texts.items[0], "stopped at its limit");

    scene.options = (struct rebalance_options){.policy = scene.options.policy, .enough_moves = 3};
    assert_int_equal(count_moves(&scene), 3);
    assert_true(scene.plan.stopped);
}

TEST(a_search_that_stops_before_any_move_does_not_say_that_all_is_well)
{
    AUTO(scene) scene = scene_new();

    nodes(&scene, "a1 c1", 8, "");
    pods(&scene, (struct app){"web", "a1", 1, .spec = PREFERS_ZONE_C});
    scene.options.policy = rebalance_policy_with(scene.options.policy, GOAL_PREFERRED_NODES);
    scene.options.work_limit = 1;
    assert_string_equal(moves(&scene), "");
    assert_string_equal(rebalance_headline(&scene.plan),
                        "No move was found. The search stopped early, so there may be more to mend.");
}

static void add_random_app(struct scene *scene, struct random *random, const char *name)
{
    static const char *const specs[] = {"",
                                        "tolerations: [{operator: Exists}]",
                                        "nodeSelector: {zone: b}",
                                        REQUIRES("podAntiAffinity", "api", "host"),
                                        REQUIRES("podAffinity", "db", "zone"),
                                        REQUIRES("podAntiAffinity", "web", "zone"),
                                        PREFERS_ZONE_C};
    static const char *const spreads[] = {BY_ZONE, SPREAD("host", "DoNotSchedule"),
                                          SPREAD("zone", "ScheduleAnyway")};
    static const char *const places[] = {"a1", "a1", "a2", "b1", "b1", "b2", "c1", "c2"};
    const char *spread =
        strcmp(name, "web") == 0 ? spreads[random_below(random, COUNT_OF(spreads))] : "priority: 0";
    AUTO(buffer) on = {0};

    for (uint64_t left = 1 + random_below(random, 6); left > 0; left--)
        buffer_format(&on, "%s ", places[random_below(random, COUNT_OF(places))]);

    int cpu = 1 + (int)random_below(random, 3);
    pods(scene,
         (struct app){name, on.data, cpu,
                      .spec = atom_format("%s, %s", spread, specs[random_below(random, COUNT_OF(specs))])});
}

TEST(whatever_the_rules_a_second_run_moves_nothing)
{
    size_t moved = 0;

    for (uint64_t seed = 1; seed <= 200; seed++) {
        AUTO(scene) scene = scene_new();
        struct random random = {seed};
        const char *names = "web api db cache";

        nodes(&scene, "a2 b1 b2 c1 c2", 8, "");
        nodes(&scene, "a1", 8, seed % 3 ? "" : TAINTED);
        for (atom name; (name = next_word(&names));)
            add_random_app(&scene, &random, name);
        pods(&scene, (struct app){"large", "-", .cpu = 7});
        for (enum rebalance_goal goal = GOAL_SOFT_TAINTS; seed % 2 && goal <= GOAL_NO_DUPLICATES; goal++)
            scene.options.policy = rebalance_policy_with(scene.options.policy, goal);
        scene.options.keeps_holds = seed % 5;
        moved += count_moves(&scene);
        assert_false(scene.plan.stopped);
    }
    assert_true(moved > 200);
}

TEST(a_faulty_policy_is_refused_with_the_place_and_the_cause)
{
    const struct {
        const char *fields, *complaint;
    } cases[] = {
        {"maxNoOfPodsToEvictTotl: 1", "maxNoOfPodsToEvictTotl: unknown field"},
        {"maxNoOfPodsToEvictTotal: -1", "maxNoOfPodsToEvictTotal"},
        {"nodeSelector: 'a in ('", "nodeSelector"},
        {profile("RemoveDuplicates", "", "ignorePVCPods: true"), "args.ignorePVCPods: unknown field"},
        {profile("RemoveDuplicates", "", "podProtections: {extraEnabled: [PodsWithPvc]}"),
         "is not one of PodsWithPVC"},
        {profile("RemoveDuplicates", "", "priorityThreshold: {name: a, value: 1}"), "not both"},
        {profile("RemoveDuplicates", "namespaces: {include: [a], exclude: [b]}", ""), "not both"},
        {profile("LowNodeUtilization", "thresholds: {cpu: 101}", ""), "from 0 to 100"},
        {profile("LowNodeUtilization", "thresholds: {cpu: 20}, targetThresholds: {pods: 50}", ""),
         "same resources"},
    };
    struct error err;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(try_policy(cases[i].fields, &err));
        assert_contains(err.text, cases[i].complaint);
    }
    assert_contains(try_policy(profile("PodLifeTime", "maxPodLifeTimeSeconds: 1", ""), &err)->warnings[0],
                    "PodLifeTime is not run");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_skew_is_mended_with_the_fewest_moves),
        cmocka_unit_test(a_zone_that_is_full_or_still_away_takes_nothing),
        cmocka_unit_test(only_a_lasting_taint_drives_pods_away),
        cmocka_unit_test(a_node_that_would_soon_evict_the_pod_is_no_better),
        cmocka_unit_test(a_move_waits_for_the_one_that_frees_its_room),
        cmocka_unit_test(of_pods_that_must_be_apart_the_one_in_most_conflicts_goes),
        cmocka_unit_test(the_conflict_that_is_named_does_not_depend_on_the_order_of_the_input),
        cmocka_unit_test(a_conflict_counts_the_pods_of_one_term_and_none_that_make_an_exception),
        cmocka_unit_test(a_term_that_both_pods_have_is_counted_once),
        cmocka_unit_test(a_pod_follows_the_one_that_it_needs_which_is_never_taken_from_it),
        cmocka_unit_test(a_run_sends_no_pod_after_one_that_has_no_node_yet),
        cmocka_unit_test(a_protected_pod_stays_and_the_plan_says_why),
        cmocka_unit_test(a_budget_sets_the_waves_and_blocks_only_if_it_allows_nothing),
        cmocka_unit_test(a_policy_chooses_pods_and_taints_and_limits_the_moves),
        cmocka_unit_test(a_preference_moves_a_pod_only_if_asked_and_only_if_it_will_be_met),
        cmocka_unit_test(a_full_node_is_relieved_unless_that_would_only_fill_another),
        cmocka_unit_test(room_is_made_on_the_node_that_takes_the_fewest_moves),
        cmocka_unit_test(no_pod_moves_for_one_that_would_stay_pending),
        cmocka_unit_test(a_pod_that_has_the_port_makes_way),
        cmocka_unit_test(a_gang_gets_its_cheapest_domain_or_nothing_moves),
        cmocka_unit_test(a_search_that_is_cut_short_keeps_its_moves_and_says_so),
        cmocka_unit_test(a_search_that_stops_before_any_move_does_not_say_that_all_is_well),
        cmocka_unit_test(whatever_the_rules_a_second_run_moves_nothing),
        cmocka_unit_test(a_faulty_policy_is_refused_with_the_place_and_the_cause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
