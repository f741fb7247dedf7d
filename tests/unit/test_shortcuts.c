/* Each of the engine's shortcuts against the plain way to the same answer, on seeded random clusters. */
#include "engine/placement.h"
#include "engine/plugins/plugins.h"
#include "engine/plugins/volume_binding.h"
#include "engine/ranking.h"
#include "support/random_objects.h"
#include "support/unit.h"

#define VALUES "values: ['<1|2|3|>'<|, '<1|2|7>'>]"
#define EXPRESSION                                                                                           \
    "{key: <a|b>, operator: <In, " VALUES "|NotIn, " VALUES "|NotIn, " VALUES "|Exists|DoesNotExist>}"
#define LABELS "<|a: <'1'|'2'|'3'|''>,><|b: <'1'|'2'|'7'|x>,>"
#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define PREFERRED "preferredDuringSchedulingIgnoredDuringExecution"
#define NODE_TERM                                                                                            \
    "{<|matchFields: [{key: metadata.name, operator: <In|NotIn>, values: [^]}],>"                            \
    "matchExpressions: [<|" EXPRESSION ",><||{key: b, operator: <Gt|Lt>, values: ['2']},>"                   \
    "<|{key: kubernetes.io/hostname, operator: <In|NotIn>, values: [^, ^]}>]}"
#define TAINT(key) "<|{key: " key ", value: <x|z>, effect: <NoSchedule|PreferNoSchedule|NoExecute>},>"
#define TOLERATION                                                                                           \
    "<|{<key: <s|t|u>, <operator: Exists|value: <x|z>>|key: s, value: x|operator: Exists>"                   \
    "<|, effect: <NoSchedule|PreferNoSchedule>>},>"
#define POD_TERM                                                                                             \
    "{topologyKey: <a|kubernetes.io/hostname>, labelSelector: {matchExpressions: [" EXPRESSION               \
    "<|, " EXPRESSION "|, " EXPRESSION ", " EXPRESSION ">]}}"
#define NEIGHBOURLY                                                                                          \
    "affinity: {podAntiAffinity: {<|" REQUIRED ": [" POD_TERM "],><|" PREFERRED                              \
    ": [{weight: <5|50>, podAffinityTerm: " POD_TERM "}]>}}, containers: [{name: main}]"
#define CLAIM(name)                                                                                          \
    "{kind: PersistentVolumeClaim, metadata: {name: " name "}, spec: {storageClassName: local,"              \
    "accessModes: [ReadWriteOnce], resources: {requests: {storage: <1|2|3>Gi}}}}"

struct trial {
    struct generator generator;
    struct profile profile;
    struct cluster *cluster;
};

static void trial_begin(struct trial *trial, unsigned seed, unsigned nodes, unsigned pods)
{
    *trial = (struct trial){.generator = {{seed}, nodes, pods, 0}, .cluster = cluster_new()};
    random_profile(&trial->generator, &trial->profile);
}

static void trial_free(struct trial *trial)
{
    cluster_free(trial->cluster);
    profile_free(&trial->profile);
    value_sweep();
}

static const void *draw(struct trial *trial, const char *template)
{
    return random_from_template(&trial->generator, template);
}

static void put_or_remove(struct trial *trial, const void *object)
{
    (random_below(&trial->generator.random, 5) ? cluster_put : cluster_remove)(trial->cluster, object);
}

static void change_a_node(struct trial *trial)
{
    struct node node = *(const struct node *)draw(
        trial, "{kind: Node, metadata: {name: ^, labels: {" LABELS "}}, status: {allocatable: {pods: 99}},"
               "spec: {taints: [" TAINT("s") TAINT("t") TAINT("u") "]}}");
    struct meta meta = *node.meta;

    meta.labels = labels_with(meta.labels, LABEL_HOSTNAME, meta.name);
    node.meta = meta_intern(&meta);
    put_or_remove(trial, node_intern(&node));
}

static void check_set(struct cluster *cluster, const struct node_test *test, const void *input)
{
    struct bitset set = node_views_set(&cluster->views, test, input);

    for (size_t slot = 0; slot < cluster->nodes.capacity; slot++)
        assert_int_equal(bitset_has(set, slot), bitset_has(cluster->nodes.present, slot) &&
                                                    test->passes(input, cluster->nodes.hosts[slot]->node));
}

static void check_soft_taints(const struct nodes *nodes, LIST(toleration) tolerations)
{
    int32_t *column = xcalloc(nodes->capacity, sizeof *column);

    taint_index_untolerated(&nodes->soft_taints, tolerations, column, nodes->capacity);
    BITSET_EACH (slot, nodes->present) {
        EACH (taint, nodes->hosts[slot]->node->taints)
            column[slot] -= taint->effect == EFFECT_PREFER_NO_SCHEDULE && !tolerates(tolerations, taint);
        assert_int_equal(column[slot], 0);
    }
    free(column);
}

TEST(indexes_find_the_nodes_that_a_visit_to_each_finds)
{
    for (unsigned seed = 1; seed <= 4; seed++) {
        AUTO(trial) trial;
        trial_begin(&trial, seed, 2 * seed * seed * seed, 0);
        for (int step = 0; step < 300; step++) {
            const struct pod *pod = draw(
                &trial, "{kind: Pod, metadata: {name: p}, spec: {containers: [{name: main}],"
                        "nodeSelector: {<||a: '1'>}, tolerations: [" TOLERATION TOLERATION "],"
                        "affinity: {podAffinity: {" REQUIRED ": [" POD_TERM "]}, nodeAffinity: {" REQUIRED
                        ": {nodeSelectorTerms: [" NODE_TERM "<|, " NODE_TERM ">]}}}}}");
            change_a_node(&trial);
            check_set(trial.cluster, &matches_selector, pod->shape->node_selector);
            check_set(trial.cluster, &matches_term, pod->shape->node_selector->any_of[0]);
            check_set(trial.cluster, &matches_labels, pod->shape->affinity[0]->selector);
            check_set(trial.cluster, &is_tolerated_by, pod->shape->tolerations);
            check_soft_taints(&trial.cluster->nodes, pod->shape->tolerations);
        }
    }
}

/* The sum over the bearer's terms that concern `other`: of their weights, or of 1 for a required one. */
static int32_t weigh(const struct cluster *cluster, LIST(pod_term) terms, const struct pod *other,
                     const struct node *a, const struct node *b)
{
    int32_t sum = 0;

    EACH (term, terms) {
        const struct label *domain = labels_find(a->meta->labels, term->key);
        if (domain && domain == labels_find(b->meta->labels, term->key) &&
            pod_index_answers(&cluster->pods, other, query_of_term(term, other->meta->namespace)))
            sum += term->weight ? (int32_t)term->weight : 1;
    }
    return sum;
}

struct relations {
    int32_t conflicts, pull;
};

static struct relations meet_every_pod(const struct cluster *cluster, const struct pod *pod,
                                       const struct node *node)
{
    struct relations relations = {0};

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *other = entry->value;
        const struct host *host = cluster_host(cluster, other->node_name);
        if (!host)
            continue;
        relations.conflicts += weigh(cluster, pod->shape->anti_affinity, other, node, host->node) +
                               weigh(cluster, other->shape->anti_affinity, pod, node, host->node);
        relations.pull += weigh(cluster, pod->shape->pod_preferences, other, node, host->node) +
                          weigh(cluster, other->shape->pod_preferences, pod, node, host->node);
    }
    return relations;
}

/* Returns how many nodes are refused. */
static size_t check_neighbours(struct trial *trial, const struct pod *pod)
{
    AUTO(attempt) attempt = attempt_begin(trial->cluster, &trial->profile, pod);
    int32_t pulls[64] = {0}, least = INT32_MAX, most = INT32_MIN;

    attempt_filter(&attempt);
    BITSET_EACH (slot, attempt.among) {
        struct relations relations = meet_every_pod(trial->cluster, pod, attempt_host(&attempt, slot)->node);
        assert_int_equal(bitset_has(attempt.fits, slot), relations.conflicts == 0);
        pulls[slot] = relations.pull;
        least = relations.conflicts ? least : MIN(least, relations.pull);
        most = relations.conflicts ? most : MAX(most, relations.pull);
    }
    for (const struct rejection *rejection = attempt.rejections; rejection; rejection = rejection->next) {
        BITSET_EACH (slot, rejection->nodes) {
            AUTO(buffer) detail = {0};
            rejection->describe(&attempt, rejection->context, attempt_host(&attempt, slot), &detail);
            assert_non_null(detail.data);
        }
    }
    attempt.thorough = true;
    attempt_score(&attempt);
    BITSET_EACH (slot, attempt.fits) {
        int32_t score = most > least ? (int32_t)(100 * ((double)(pulls[slot] - least) / (most - least))) : 0;
        assert_int_equal(attempt.scores[PLUGIN_POD_AFFINITY][slot],
                         score * trial->profile.weights[PLUGIN_POD_AFFINITY]);
    }
    return bitset_count(attempt.among) - bitset_count(attempt.fits);
}

TEST(terms_with_exceptions_count_the_pods_that_they_match)
{
    AUTO(trial) trial;
    size_t refused = 0;

    trial_begin(&trial, 1, 10, 0);
    for (int step = 0; step < 600; step++) {
        change_a_node(&trial);
        put_or_remove(&trial, draw(&trial, "{kind: Pod, metadata: {name: <p|q>^, labels: {" LABELS "}},"
                                           "spec: {nodeName: ^, " NEIGHBOURLY "}}"));
        refused += check_neighbours(
            &trial, draw(&trial, "{kind: Pod, metadata: {name: new, labels: {" LABELS "}},"
                                 "spec: {tolerations: [{operator: Exists}], " NEIGHBOURLY "}}"));
    }
    assert_in_range(refused, 500, 4000);
}

/* Walks each claim's volumes by size. `claims` are in the order in which they are served. */
static bool take_first_volumes(const struct cluster *cluster, const struct pointers *claims,
                               const struct node *node, struct pointers *taken)
{
    VEC_EACH (claim, *claims) {
        AUTO(pointers) volumes = {0};
        size_t i = 0;
        volume_binding_find(&cluster->storage, *claim, SIZE_MAX, &volumes);
        while (i < volumes.count &&
               (pointers_has(taken, volumes.items[i]) ||
                !node_selector_matches(((const struct volume *)volumes.items[i])->affinity, node)))
            i++;
        if (i == volumes.count)
            return false;
        pointers_add(taken, volumes.items[i]);
    }
    return true;
}

static int compare_claims(const void *a, const void *b)
{
    int order = COMPARE((*(const struct claim *const *)a)->bytes, (*(const struct claim *const *)b)->bytes);

    return order ? order : objects_compare(a, b);
}

/* Returns how many nodes fit. */
static size_t check_volumes(struct trial *trial, const struct pod *pod)
{
    AUTO(attempt) attempt = attempt_begin(trial->cluster, &trial->profile, pod);
    AUTO(pointers) claims = {0};

    cluster_list(trial->cluster, KIND_CLAIM, &claims);
    VEC_SORT(claims, compare_claims);
    attempt_filter(&attempt);
    BITSET_EACH (slot, attempt.among) {
        const struct host *host = attempt_host(&attempt, slot);
        AUTO(pointers) expected = {0};
        AUTO(pointers) reserved = {0};
        bool served = take_first_volumes(trial->cluster, &claims, host->node, &expected);
        assert_int_equal(bitset_has(attempt.fits, slot), served);
        assert_int_equal(
            !volume_binding_plugin.reserve(trial->cluster, &trial->profile, pod, host, &reserved), served);
        for (size_t i = 0; served && i < expected.count; i++)
            assert_ptr_equal(meta_of(reserved.items[i]), meta_of(expected.items[i]));
    }
    return bitset_count(attempt.fits);
}

TEST(each_claim_gets_the_smallest_volume_that_is_left_on_its_node)
{
    AUTO(trial) trial;
    size_t fitted = 0;

    trial_begin(&trial, 1, 8, 0);
    cluster_put(trial.cluster,
                draw(&trial, "{kind: StorageClass, metadata: {name: local}, provisioner: "
                             "kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}"));
    for (int step = 0; step < 400; step++) {
        change_a_node(&trial);
        put_or_remove(
            &trial,
            draw(&trial,
                 "{kind: PersistentVolume, metadata: {name: <v|w|x>^}, spec: {"
                 "storageClassName: local, accessModes: [<ReadWriteOnce|ReadWriteOnce|ReadOnlyMany>],"
                 "capacity: {storage: <1|2|3>Gi}<||||||||||||, claimRef: {name: c1, namespace: default}>"
                 "<|, nodeAffinity: {required: {nodeSelectorTerms: [<" NODE_TERM
                 "|{matchExpressions: [{key: a, operator: In, values: ['<1|2>']}]}>]}}>}}"));
        cluster_put(trial.cluster, draw(&trial, CLAIM("c1")));
        cluster_put(trial.cluster, draw(&trial, CLAIM("c2")));
        cluster_put(trial.cluster, draw(&trial, CLAIM("c3")));
        fitted += check_volumes(
            &trial, draw(&trial, "{kind: Pod, metadata: {name: p}, spec: {containers: [{name: main}],"
                                 "tolerations: [{operator: Exists}], volumes: [{name: a, "
                                 "persistentVolumeClaim: {claimName: c1}},"
                                 "{name: b, persistentVolumeClaim: {claimName: c2}}, {name: c, "
                                 "persistentVolumeClaim: {claimName: c3}}]}}"));
    }
    assert_in_range(fitted, 300, 2400);
}

TEST(a_selector_finds_the_volumes_that_a_visit_to_each_finds)
{
    AUTO(trial) trial;
    size_t matched = 0;

    trial_begin(&trial, 1, 30, 0);
    for (int step = 0; step < 600; step++) {
        AUTO(pointers) expected = {0};
        AUTO(pointers) found = {0};
        size_t most = step % 2 ? 2 : SIZE_MAX;

        put_or_remove(&trial,
                      draw(&trial, "{kind: PersistentVolume, metadata: {name: <v|w>^, labels: {" LABELS
                                   "}}, spec: {storageClassName: local, capacity: {storage: <1|2|3>Gi}}}"));
        const struct claim *claim =
            draw(&trial, "{kind: PersistentVolumeClaim, metadata: {name: c}, spec: {storageClassName: local,"
                         "resources: {requests: {storage: <1|2|3>Gi}},"
                         "selector: {matchExpressions: [" EXPRESSION "<|, " EXPRESSION ">]}}}");
        MAP_EACH (entry, trial.cluster->objects[KIND_VOLUME]) {
            const struct volume *volume = entry->value;
            if (volume->bytes >= claim->bytes && selector_matches(claim->selector, volume->meta->labels))
                pointers_add(&expected, volume);
        }
        VEC_SORT(expected, volumes_compare_sizes);
        volume_binding_find(&trial.cluster->storage, claim, most, &found);
        assert_ptr_equal(list_from(found.items, found.count),
                         list_from(expected.items, MIN(expected.count, most)));
        matched += found.count > 0;
    }
    assert_in_range(matched, 200, 590);
}

static void check_owned(struct cluster *cluster, const struct meta *owner)
{
    AUTO(pointers) found = {0};
    size_t owned = 0;

    owner_index_find(&cluster->owned, cluster->objects, KIND_REPLICA_SET, owner, &found);
    MAP_EACH (entry, cluster->objects[KIND_REPLICA_SET]) {
        const struct meta *meta = meta_of(entry->value);
        bool is_owned =
            meta->namespace == owner->namespace && meta->controller && meta->controller->name == owner->name;
        assert_int_equal(pointers_has(&found, entry->value), is_owned);
        owned += is_owned;
    }
    assert_int_equal(found.count, owned);
}

TEST(an_owner_finds_what_it_controls_however_late_it_first_asks)
{
    AUTO(trial) trial;

    trial_begin(&trial, 1, 6, 0);
    for (int step = 0; step < 300; step++) {
        put_or_remove(&trial,
                      draw(&trial,
                           "{kind: ReplicaSet, metadata: {name: ^, namespace: <a|b>, ownerReferences: "
                           "[<|{apiVersion: apps/v1, kind: Deployment, name: <d|e>, controller: true}>]},"
                           "spec: {replicas: <1|2>}}"));
        if (step > 30)
            check_owned(
                trial.cluster,
                meta_of(draw(&trial, "{kind: Deployment, metadata: {name: <d|e>, namespace: <a|b>}}")));
    }
}

/* Each side of the sum that query_split promises, for one pod. */
static void check_split(const struct cluster *cluster, const struct query *query, const struct pod *pod)
{
    AUTO(pointers) exceptions = {0};
    int answers = pod_index_answers(&cluster->pods, pod, query_split(query, &exceptions));

    VEC_EACH (exception, exceptions)
        answers -= pod_index_answers(&cluster->pods, pod, *exception);
    assert_int_equal(answers, pod_index_answers(&cluster->pods, pod, query));
}

static int64_t check_tally(struct cluster *cluster, const struct query *query)
{
    int64_t answers = 0;

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        answers += pod_index_answers(&cluster->pods, entry->value, query);
        check_split(cluster, query, entry->value);
    }
    assert_int_equal(cluster_count_pods(cluster, query), answers);
    return answers;
}

TEST(tallies_across_namespaces_follow_pods_and_namespace_labels)
{
    AUTO(trial) trial;
    const struct query *queries[20] = {0};
    int64_t answers = 0;

    trial_begin(&trial, 1, 10, 0);
    for (size_t step = 0; step < 400; step++) {
        const struct pod *asker =
            draw(&trial,
                 "{kind: Pod, metadata: {name: new}, spec: {affinity: {podAffinity: {" REQUIRED
                 ": [{topologyKey: a, "
                 "labelSelector: {matchExpressions: [<|" EXPRESSION "|" EXPRESSION ", " EXPRESSION ">]}"
                 "<|, namespaces: [<s|t>, <s|u>]><|, namespaceSelector: {matchExpressions: [<|" EXPRESSION
                 "|{key: kubernetes.io/metadata.name, operator: <In|NotIn>, values: [s, <s|t>]}>]}>}]}}}}");
        queries[step % COUNT_OF(queries)] = query_of_term(asker->shape->affinity[0], ATOM("s"));
        if (step % 8 == 0)
            put_or_remove(&trial,
                          draw(&trial, "{kind: Namespace, metadata: {name: <s|t|u>, labels: {" LABELS "}}}"));
        put_or_remove(&trial,
                      draw(&trial, "{kind: Pod, metadata: {name: ^, namespace: <s|t|u>, labels: {" LABELS
                                   "}}, spec: {nodeName: ^}}"));
        for (size_t i = 0; i < MIN(step + 1, COUNT_OF(queries)); i++)
            answers += check_tally(trial.cluster, queries[i]);
    }
    assert_true(answers > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indexes_find_the_nodes_that_a_visit_to_each_finds),
        cmocka_unit_test(terms_with_exceptions_count_the_pods_that_they_match),
        cmocka_unit_test(each_claim_gets_the_smallest_volume_that_is_left_on_its_node),
        cmocka_unit_test(a_selector_finds_the_volumes_that_a_visit_to_each_finds),
        cmocka_unit_test(an_owner_finds_what_it_controls_however_late_it_first_asks),
        cmocka_unit_test(tallies_across_namespaces_follow_pods_and_namespace_labels),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
