/* The other scheduler is a script here, so that each race happens exactly. */
#include "control/shadow/shadow.h"
#include "fixture.h"
#include "programs/scheduler.h"

#define ZONE "topology.kubernetes.io/zone"
#define SPREAD                                                                                               \
    "topologySpreadConstraints: [{maxSkew: 1, topologyKey: " ZONE                                            \
    ", whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]"
#define NEAR_WEB                                                                                             \
    "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " ZONE          \
    ", labelSelector: {matchLabels: {app: web}}}]}}"

struct program {
    struct config config;
    struct shadow *shadow;
};

static void free_program(void *context)
{
    struct program *program = context;

    shadow_free(program->shadow);
    config_free(&program->config);
    free(program);
}

/* Scripts break invariants on purpose. */
static void wait_ms(struct world *world, int64_t duration_ms)
{
    for (int64_t limit_ms = world_now_ms(world) + duration_ms; world_step(world, limit_ms);)
        continue;
}

static struct shadow *start_shadow(struct world *world)
{
    struct instance *instance = instance_new(world, "shadow");
    struct program *program = NEW(program);

    config_init(&program->config);
    program->shadow =
        shadow_new(instance->runtime, &(struct shadow_options){&program->config, .lag_ms = 2 * SECOND_MS});
    instance->program = program;
    instance->free_program = free_program;
    runtime_follow(instance->runtime);
    wait_ms(world, 5 * SECOND_MS);
    return program->shadow;
}

static const struct shadow_tally *finish(struct world *world, struct shadow *shadow)
{
    shadow_stop(shadow);
    wait_ms(world, 3 * SECOND_MS);
    assert_true(shadow_tally(shadow)->finished);
    assert_int_equal(count_writes(world, "shadow"), 0);
    return shadow_tally(shadow);
}

/* Each node has 1000m, and is a zone of its own. */
static void add_node(struct world *world, const char *name)
{
    store_put(world->store, OPERATOR, node_new(world->store, name, 1000));
    edit(world, "Node", name, atom_format("metadata: {labels: {" ZONE ": %s}}", name));
}

/* A pod is named for its sort, and then numbered. */
static void add_pod(struct world *world, const char *name, const char *node)
{
    static const struct {
        const char *sort, *app;
        int millicpu;
        const char *spec;
    } sorts[] = {
        {"small", "small", 100, ""},
        {"large", "large", 600, ""},
        {"whole", "whole", 1000, ""},
        {"spread", "web", 100, SPREAD},
        {"web", "web", 100, ""},
        {"follower", "follower", 100, NEAR_WEB},
        {"foreign", "foreign", 600, "schedulerName: other"},
        {"db", "db", 100, "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"},
    };
    size_t i = 0;

    while (i + 1 < COUNT_OF(sorts) && !text_starts_with(name, sorts[i].sort))
        i++;
    const struct tree *pod =
        tree_yaml("{kind: Pod, metadata: {name: %s, labels: {app: %s}}, spec: {containers: "
                  "[{name: c, image: i, resources: {requests: {cpu: %dm}}}], %s}}",
                  name, sorts[i].app, sorts[i].millicpu, sorts[i].spec);
    store_put(world->store, OPERATOR, node ? tree_set(pod, "spec.nodeName", tree_string(node)) : pod);
}

static void put_claim(struct world *world, bool bound)
{
    store_put(
        world->store, OPERATOR,
        tree_yaml("{kind: PersistentVolumeClaim, metadata: {name: data%s}, spec: {%s}, status: {phase: %s}}",
                  bound ? ", annotations: {pv.kubernetes.io/bind-completed: 'yes'}" : "",
                  bound ? "volumeName: disk" : "", bound ? "Bound" : "Pending"));
}

static void act(struct world *world, atom verb, atom name, atom node)
{
    int64_t duration_ms = 0;

    if (duration_parse(verb, &duration_ms))
        wait_ms(world, duration_ms);
    else if (verb == ATOM("node"))
        add_node(world, name);
    else if (verb == ATOM("cordon") || verb == ATOM("uncordon"))
        edit(world, "Node", name,
             verb == ATOM("cordon") ? "spec: {unschedulable: true}" : "spec: {unschedulable: null}");
    else if (verb == ATOM("pod"))
        add_pod(world, name, node);
    else if (verb == ATOM("bind"))
        edit(world, "Pod", name, atom_format("{spec: {nodeName: %s}, status: {conditions: null}}", node));
    else if (verb == ATOM("delete"))
        store_remove(world->store, OPERATOR, find(world, "Pod", name));
    else if (verb == ATOM("nominate"))
        edit(world, "Pod", name, atom_format("status: {nominatedNodeName: %s}", node));
    else if (verb == ATOM("refuse"))
        edit(world, "Pod", name,
             "status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: "
             "full}]}");
    else if (verb == ATOM("claim"))
        put_claim(world, name != NULL);
    else if (verb == ATOM("volume"))
        store_put(world->store, OPERATOR,
                  tree_yaml("{kind: PersistentVolume, metadata: {name: disk}, spec: {}}"));
    else
        fail_msg("no verb is called %s", verb);
}

/* "pod small1, 3s, bind small1 n1". Each step is seen before the next. */
static void play(struct world *world, const char *script)
{
    for (const char *step = script; *step; step += strspn(step, ", ")) {
        atom_list words = words_of(atom_from_bytes(step, strcspn(step, ",")));
        size_t count = list_count(words);

        act(world, words[0], count > 1 ? words[1] : NULL, count > 2 ? words[2] : NULL);
        wait_ms(world, 50);
        step += strcspn(step, ",");
    }
}

struct scenario {
    const char *name;
    const char *before, *script; /* before the shadow starts, and after. n1 exists */
    const char *found;           /* each WouldRefuse and WouldPlace */
};

static void check(const struct scenario *scenario)
{
    struct world *world = world_new(1);
    AUTO(buffer) found = {0};

    add_node(world, "n1");
    play(world, scenario->before);
    struct shadow *shadow = start_shadow(world);
    play(world, scenario->script);

    const struct shadow_tally *tally = finish(world, shadow);
    for (enum difference_reason reason = 0; reason < DIFFERENCE_OUTSCORED; reason++) {
        VEC_EACH (sighting, tally->kept[reason]) {
            buffer_separate(&found, ", ");
            buffer_format(&found, "%s %s", difference_reason_name(reason), sighting->difference->pod);
        }
    }
    size_t unjudged = tally->unjudged;
    world_free(world);
    if (unjudged > 0 || strcmp(buffer_text(&found), scenario->found) != 0)
        fail_msg("%s: found \"%s\", and %zu unjudged", scenario->name, buffer_text(&found), unjudged);
}

/* Each race is followed by its nearest real difference. */
TEST(a_bind_is_refused_only_if_no_race_explains_it)
{
    static const struct scenario scenarios[] = {
        {"a node seen late", "", "pod small, bind small n2, 1s, node n2", ""},
        {"a node made later", "", "pod small, bind small n2, 3s, node n2", "WouldRefuse default/small"},
        {"an uncordon seen late", "cordon n1", "pod small, bind small n1, 1s, uncordon n1", ""},
        {"a later uncordon", "cordon n1", "pod small, bind small n1, 3s, uncordon n1",
         "WouldRefuse default/small"},
        {"a cordon that the scheduler saw late", "", "cordon n1, 1s, pod small, bind small n1", ""},
        {"a cordon while the bind waited", "", "pod small, 1s, cordon n1, 5m, bind small n1", ""},
        {"an earlier cordon", "", "cordon n1, 3s, pod small, bind small n1", "WouldRefuse default/small"},
        {"a cordon before the last refusal", "", "pod small, cordon n1, 3s, refuse small, bind small n1",
         "WouldRefuse default/small"},
        {"a volume and a claim seen late", "claim", "pod db, bind db n1, claim bound, 1s, volume", ""},
        {"a claim that stays unbound", "claim", "pod db, bind db n1, volume", "WouldRefuse default/db"},
        {"another scheduler's bind in between", "", "pod foreign, pod large, bind foreign n1, bind large n1",
         ""},
        {"a static pod in between", "", "pod large1, pod large2 n1, bind large1 n1", ""},
        {"a static pod just before", "", "pod large2 n1, pod large1, bind large1 n1",
         "WouldRefuse default/large1"},
        {"the same room given twice", "", "pod large1, pod large2, bind large1 n1, bind large2 n1",
         "WouldRefuse default/large2"},
        {"a victim that had gone", "pod whole n1",
         "pod large, nominate large n1, refuse large, delete whole, bind large n1", ""},
        {"a victim that had not", "pod whole n1",
         "pod large, nominate large n1, refuse large, bind large n1, delete whole",
         "WouldRefuse default/large"},
        {"a stale nomination", "pod large1, nominate large1 n1", "pod large2, bind large2 n1", ""},
        {"spread binds out of order", "node n2",
         "pod spread1, pod spread2, pod spread3, bind spread1 n1, bind spread3 n1, 1s, bind spread2 n2", ""},
        {"a spread pod that waits for its volume", "node n2",
         "pod spread1, pod spread2, pod spread3, bind spread1 n1, bind spread3 n1, 1m, bind spread2 n2", ""},
        {"a spread pod that is deleted before its bind", "node n2",
         "pod spread1, pod spread2, pod spread3, delete spread2, bind spread1 n1, bind spread3 n1", ""},
        {"a spread pod that leaves meanwhile", "node n2, pod spread1 n1, pod spread2 n2",
         "pod spread3, delete spread2, bind spread3 n1", ""},
        {"a pod without the rule that overtakes", "node n2",
         "pod spread, pod web, bind web n1, bind spread n1", ""},
        {"a skew that a later pod mends", "node n2",
         "pod spread1, pod spread2, bind spread1 n1, bind spread2 n1, pod spread3, bind spread3 n2",
         "WouldRefuse default/spread2"},
        {"a follower that overtakes", "node n2", "pod web, pod follower, bind follower n2, bind web n2", ""},
        {"a follower of a pod that waits", "node n2", "pod web, pod follower, bind follower n2", ""},
        {"a follower that strays", "node n2", "pod web, pod follower, bind follower n2, bind web n1",
         "WouldRefuse default/follower"},
    };

    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        check(&scenarios[i]);
}

TEST(a_refusal_differs_only_if_no_race_explains_it)
{
    static const struct scenario scenarios[] = {
        {"a pod that fits", "", "pod small, refuse small, 1m", "WouldPlace default/small"},
        {"one that is soon deleted", "", "pod small, refuse small, delete small", "WouldPlace default/small"},
        {"one that does not fit", "pod whole n1", "pod small, refuse small, 1m", ""},
        {"a node that came meanwhile", "pod whole n1",
         "pod small, node n2, 5s, refuse small, 10s, bind small n2", ""},
        {"a cordon seen late", "", "pod small, refuse small, 1s, cordon n1, 1m", ""},
        {"room that a bind on its way has", "",
         "pod large1, pod large2, refuse large2, 5m, bind large1 n1, 1m", ""},
        {"room beside a bind on its way", "", "pod large, pod small, refuse small",
         "WouldPlace default/small"},
        {"room that a deleted pod had", "", "pod large1, pod large2, delete large1, refuse large2, 5s", ""},
        {"room that a retried pod has", "pod whole n1, pod large1, refuse large1",
         "delete whole, 3s, pod large2, refuse large2, 5s, bind large1 n1, 1m", ""},
        {"a victim that goes at once", "pod whole n1",
         "pod large, delete whole, nominate large n1, refuse large, 1m, bind large n1", ""},
        {"a needless preemption", "node n2, pod whole n1",
         "pod large, delete whole, nominate large n1, refuse large, bind large n1",
         "WouldPlace default/large"},
        {"room that comes during a backoff", "pod whole n1",
         "pod small, refuse small, 5s, delete whole, 11s, bind small n1", ""},
        {"room that is never used", "pod whole n1", "pod small, refuse small, 5s, delete whole, 30s",
         "WouldPlace default/small"},
        {"a refusal before the start", "pod small, refuse small", "30s", "WouldPlace default/small"},
    };

    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        check(&scenarios[i]);
}

WORLD_TEST(differences_say_why)
{
    play(world, "node n1, node n2, node n3, pod large n1, cordon n3");
    struct shadow *shadow = start_shadow(world);
    play(world, "pod small1, bind small1 n2, pod small2, bind small2 n1, pod whole, bind whole n1, "
                "uncordon n3, 3s, pod small3, cordon n3, bind small3 n3");

    const struct shadow_tally *tally = finish(world, shadow);
    assert_int_equal(tally->binds, 4);
    assert_int_equal(tally->agreed, 1);
    assert_int_equal(tally->counts[DIFFERENCE_OUTSCORED], 2);
    assert_contains(tally->kept[DIFFERENCE_OUTSCORED].items[0].difference->detail, "and n2 scores");
    assert_contains(tally->kept[DIFFERENCE_OUTSCORED].items[1].difference->detail, "may have seen Node n3");
    assert_contains(tally->kept[DIFFERENCE_WOULD_REFUSE].items[0].difference->detail,
                    "NodeResourcesFit: Insufficient cpu (asks 1");
    assert_false(tally_is_reassuring(tally));
}

WORLD_TEST(binds_that_come_out_of_a_new_list_are_not_judged)
{
    play(world, "node n1, pod whole n1, pod large");
    struct shadow *shadow = start_shadow(world);

    world->faults.outage = true;
    play(world, "40s, delete whole, bind large n1");
    store_compact(world->store);
    world->faults.outage = false;
    wait_ms(world, MINUTE_MS);
    assert_int_equal(shadow_tally(shadow)->unjudged, 1);
    assert_false(tally_is_reassuring(shadow_tally(shadow)));

    play(world, "pod small, bind small n1");
    assert_int_equal(finish(world, shadow)->agreed, 1);
    assert_true(tally_is_reassuring(shadow_tally(shadow)));
}

WORLD_TEST(it_agrees_with_berth_itself)
{
    add_nodes(world, 4, 2000);
    struct shadow *shadow = start_shadow(world);

    start_scheduler(world);
    for (int i = 0; i < 10; i++) {
        add_app(world, (struct app){atom_format("app%d", i), .replicas = 1, .millicpu = 100 + 70 * i});
        pass_time(world, 5 * SECOND_MS);
    }
    assert_int_equal(finish(world, shadow)->agreed, 10);
}

WORLD_TEST(what_it_keeps_is_bounded)
{
    enum { PODS = DIFFERENCES_KEPT + 20 };

    play(world, "node n1, cordon n1");
    struct shadow *shadow = start_shadow(world);
    for (int i = 0; i < PODS; i++) {
        play(world, "pod small, bind small n1, delete small, 1s");
        assert_in_range(shadow_timeline_length(shadow), 0, 3 * 600);
    }
    wait_ms(world, 11 * MINUTE_MS);
    assert_int_equal(shadow_timeline_length(shadow), 0);

    const struct shadow_tally *tally = finish(world, shadow);
    assert_int_equal(tally->counts[DIFFERENCE_WOULD_REFUSE], PODS);
    assert_int_equal(tally->kept[DIFFERENCE_WOULD_REFUSE].count, DIFFERENCES_KEPT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bind_is_refused_only_if_no_race_explains_it),
        cmocka_unit_test(a_refusal_differs_only_if_no_race_explains_it),
        IN_A_WORLD(differences_say_why),
        IN_A_WORLD(binds_that_come_out_of_a_new_list_are_not_judged),
        IN_A_WORLD(it_agrees_with_berth_itself),
        IN_A_WORLD(what_it_keeps_is_bounded),
    };

    return RUN_TESTS(tests);
}
