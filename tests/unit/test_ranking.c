/* Shortcuts must find exactly the nodes that have room, and those that exact scores put first. A failure
 * names its seed and pod. */
#include "engine/placement.h"
#include "engine/ranking.h"
#include "support/manifests.h"
#include "support/unit.h"

#include <math.h>

enum { SEEDS = 60, PODS = 400 };

struct trial {
    struct random random;
    bool round; /* sizes that put many shares exactly on a whole percent */
    size_t ties;
};

static size_t draw(struct trial *trial, size_t bound)
{
    return random_below(&trial->random, bound);
}

static size_t size_near(struct trial *trial, size_t unit, size_t most_units)
{
    return unit * (1 + draw(trial, most_units)) + (trial->round ? 0 : draw(trial, unit));
}

static void add_nodes(struct trial *trial, struct cluster *cluster)
{
    size_t count = 2 + draw(trial, 200), sizes = 1 + draw(trial, 3) * 8;

    for (size_t i = 0; i < count; i++)
        cluster_put(
            cluster,
            object_from_yaml(atom_format(
                "{kind: Node, metadata: {name: n%zu, labels: {kubernetes.io/hostname: n%zu, zone: z%zu}},"
                " status: {allocatable: {cpu: %zum, memory: %zu, pods: 110}}}",
                i, i, i % 3, size_near(trial, 2000, sizes), size_near(trial, (size_t)100 << 26, sizes))));
}

static const struct pod *random_pod(struct trial *trial, size_t number)
{
    static const char *const rules[] = {
        "",
        "",
        "nodeSelector: {zone: z1},",
        "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname,"
        " whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: a0}}}],",
        "affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 5,"
        " podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: a1}}}}]}},",
    };
    size_t app = draw(trial, 4), rule = draw(trial, COUNT_OF(rules));
    size_t millicpu = size_near(trial, 20, draw(trial, 20) ? 20 : 400), bytes = size_near(trial, 1 << 26, 20);
    atom requests = draw(trial, 10) ? atom_format("cpu: %zum, memory: %zu", millicpu, bytes) : NULL;

    return object_from_yaml(atom_format("{kind: Pod, metadata: {name: p%zu, labels: {app: a%zu}}, spec: {%s"
                                        " containers: [{name: c, resources: {requests: {%s}}}]}}",
                                        number, app, rules[rule], atom_text(requests)));
}

static void vary_profile(struct trial *trial, struct profile *profile)
{
    struct pointers weighted = {0};

    profile->fit_strategy = draw(trial, 2) ? FIT_LEAST_ALLOCATED : FIT_MOST_ALLOCATED;
    if (draw(trial, 2))
        return;
    pointers_add(&weighted, resource_intern(&(struct resource){RESOURCE_CPU, 1 + (int64_t)draw(trial, 12)}));
    pointers_add(&weighted,
                 resource_intern(&(struct resource){RESOURCE_MEMORY, 1 + (int64_t)draw(trial, 12)}));
    VALUE_ASSIGN(profile->fit_resources, pointers_to_list(&weighted));
    profile->weights[PLUGIN_RESOURCES_FIT] = 1 + (int32_t)draw(trial, 170);
}

static bool has_room(const struct host *host, const struct pod *pod)
{
    EACH (request, pod->shape->requests) {
        if (request->amount >
            host_allocatable(host, request->resource) - host_requested(host, request->resource))
            return false;
    }
    return host_requested(host, RESOURCE_PODS) < host_allocatable(host, RESOURCE_PODS);
}

/* Returns one of the best nodes, or NULL if none fits. */
static const struct host *compare_rankings(struct trial *trial, struct attempt *attempt, unsigned seed)
{
    attempt_filter(attempt);
    BITSET_EACH (slot, attempt->among) {
        if (!attempt->pod->shape->node_selector &&
            bitset_has(attempt->fits, slot) != has_room(attempt_host(attempt, slot), attempt->pod))
            fail_msg("seed %u, pod %s: the filter errs on slot %zu", seed, attempt->pod->meta->name, slot);
    }
    if (bitset_is_empty(attempt->fits))
        return NULL;

    struct bitset estimated = bitset_copy(attempt->arena, attempt->fits);
    struct bitset exact = bitset_copy(attempt->arena, attempt->fits);
    attempt_keep_best(attempt, estimated);
    attempt_score(attempt);
    attempt_keep_best(attempt, exact);
    if (!bitset_is_within(estimated, exact) || !bitset_is_within(exact, estimated))
        fail_msg("seed %u, pod %s: %zu nodes lead by estimates, and %zu by exact scores", seed,
                 attempt->pod->meta->name, bitset_count(estimated), bitset_count(exact));
    trial->ties += bitset_count(exact) > 1;
    return attempt_host(attempt, bitset_nth(exact, draw(trial, bitset_count(exact))));
}

TEST(estimates_find_the_nodes_that_exact_scores_put_first)
{
    size_t ties = 0, placed = 0;

    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        struct trial trial = {{seed}, .round = seed % 2};
        struct cluster *cluster = cluster_new();
        struct profile profile;

        profile_init(&profile);
        vary_profile(&trial, &profile);
        cluster->features.chosen_release = seed % 3 ? RELEASE_DEFAULT : RELEASE_NEWEST;
        add_nodes(&trial, cluster);
        for (size_t number = 0; number < PODS; number++) {
            const struct pod *pod = random_pod(&trial, number);
            struct attempt attempt = attempt_begin(cluster, &profile, pod);
            const struct host *host = compare_rankings(&trial, &attempt, seed);
            attempt_free(&attempt);
            if (host)
                cluster_place(cluster, &profile, pod, host);
            placed += host != NULL;
        }
        ties += trial.ties;
        cluster_free(cluster);
        profile_free(&profile);
        value_sweep();
    }
    assert_true(ties > 1000 && placed > ties + 1000);
}

enum { MANY_NODES = 700, UNLABELLED_EVERY = 100 };

static void check_scores_by_host(struct attempt *attempt, const int *pods_on)
{
    const int32_t *weights = attempt->profile->weights;
    int labelled = MANY_NODES - MANY_NODES / UNLABELLED_EVERY, most = 0;
    double weight = log(labelled + 2);

    attempt->thorough = true;
    assert_true(attempt_filter(attempt));
    attempt_score(attempt);
    for (size_t slot = 0; slot < MANY_NODES; slot++)
        most = MAX(most, slot % UNLABELLED_EVERY ? pods_on[slot] : 0);
    for (size_t slot = 0; slot < MANY_NODES; slot++) {
        bool has_key = slot % UNLABELLED_EVERY;
        long crowding = lround(pods_on[slot] * weight), worst = lround(most * weight);
        assert_int_equal(attempt->scores[PLUGIN_POD_AFFINITY][slot],
                         weights[PLUGIN_POD_AFFINITY] *
                             (has_key ? (int)(100 * ((double)pods_on[slot] / most)) : 0));
        assert_int_equal(attempt->scores[PLUGIN_TOPOLOGY_SPREAD][slot],
                         weights[PLUGIN_TOPOLOGY_SPREAD] * (has_key ? 100 * (worst - crowding) / worst : 0));
    }
}

/* From one lane, through several words of them, to too many to single out. */
TEST(scores_are_the_same_however_many_nodes_have_the_pods)
{
    const char *term = "topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: a}}";
    struct cluster *cluster = cluster_new();
    struct random random = {1};
    struct profile profile;
    int pods_on[MANY_NODES] = {0};

    profile_init(&profile);
    for (size_t i = 0; i < MANY_NODES; i++)
        cluster_put(cluster,
                    object_from_yaml(atom_format("{kind: Node, metadata: {name: n%zu, labels: {%s: n%zu}}, "
                                                 "status: {allocatable: {pods: 110}}}",
                                                 i, i % UNLABELLED_EVERY ? LABEL_HOSTNAME : "other", i)));
    const struct pod *pod = object_from_yaml(
        atom_format("{kind: Pod, metadata: {name: new}, spec: {topologySpreadConstraints: [{maxSkew: 1, "
                    "whenUnsatisfiable: ScheduleAnyway, %s}],"
                    " affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 5, "
                    "podAffinityTerm: {%s}}]}}}}",
                    term, term));
    for (size_t i = 0, slot = 1; i < 300; i++, slot = random_below(&random, MANY_NODES)) {
        cluster_put(
            cluster,
            object_from_yaml(atom_format(
                "{kind: Pod, metadata: {name: p%zu, labels: {app: a}}, spec: {nodeName: n%zu}}", i, slot)));
        pods_on[slot]++;

        AUTO(attempt) attempt = attempt_begin(cluster, &profile, pod);
        check_scores_by_host(&attempt, pods_on);
    }
    cluster_free(cluster);
    profile_free(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(estimates_find_the_nodes_that_exact_scores_put_first),
        cmocka_unit_test(scores_are_the_same_however_many_nodes_have_the_pods),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
