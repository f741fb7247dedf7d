#include "codec/objects/objects.h"
#include "control/surge.h"
#include "model/selector_text.h"
#include "plan/drain/drain.h"
#include "support/unit.h"

static const void *decoded(enum kind kind, const char *text)
{
    AUTO(document) document = {0};
    struct error err;
    const void *object =
        decode_object(kind, json_parse(&document, text, strlen(text), &err), &(struct decode_options){0});

    assert_non_null(object);
    return object;
}

static const struct node *annotated(const char *key, const char *text)
{
    AUTO(buffer) quoted = {0};

    buffer_add_quoted(&quoted, text, strlen(text));
    return decoded(KIND_NODE, atom_format("{\"metadata\":{\"name\":\"n1\",\"annotations\":{\"%s\":%s}}}", key,
                                          quoted.data));
}

/* These texts are on people's nodes. Never change them to suit a new format. */
TEST(version_1_records_are_read_and_written)
{
    const char *drain_text = "{\"version\":1,\"state\":\"Draining\",\"awaits\":[{\"kind\":\"Deployment\","
                             "\"namespace\":\"shop\",\"name\":\"web\",\"placed\":3,\"ready\":2}]}";
    const char *roll_text =
        "{\"version\":1,\"revision\":\"v2\",\"state\":\"Degraded\",\"since\":\"1970-01-01T00:01:40Z\","
        "\"cordoned\":true,\"bootID\":\"5f1c\",\"failedStep\":\"Updating\",\"reason\":\"it failed\"}";
    const struct drain_record *drain = annotated("berth/drain", drain_text)->marks.drain;
    const struct roll_record *roll = annotated("berth/roll", roll_text)->marks.roll;

    assert_true(!drain->problem && !drain->finished);
    assert_ptr_equal(drain->awaits,
                     list_with(NULL, awaited_intern(&(struct awaited){ATOM("Deployment"), ATOM("shop"),
                                                                      ATOM("web"), 3, 2})));
    assert_string_equal(drain_record_text(drain), drain_text);

    assert_true(roll->state == ROLL_DEGRADED && roll->failed_step == ROLL_UPDATING && roll->cordoned);
    assert_true(roll->revision == ATOM("v2") && roll->boot_id == ATOM("5f1c") && roll->since_s == 100);
    assert_string_equal(roll_record_text(roll), roll_text);

    const char *scale_down_text = "{\"version\":1,\"state\":\"Deleting\",\"cordoned\":true}";
    const struct scale_down_record *scale_down =
        annotated("berth/scale-down", scale_down_text)->marks.scale_down;
    assert_true(scale_down->committed && scale_down->cordoned);
    assert_string_equal(scale_down_record_text(scale_down), scale_down_text);

    const char *disturbing_text =
        "{\"version\":1,\"workloads\":[{\"kind\":\"Deployment\",\"namespace\":\"shop\",\"name\":\"web\","
        "\"placed\":3,\"ready\":2,\"by\":\"roll\",\"id\":\"0a\",\"until\":\"1970-01-01T00:01:40Z\",\"pods\":["
        "\"u1\"],\"stranded\":true}]}";
    const struct disturbance_list *turns = annotated("berth/disturbing", disturbing_text)->marks.disturbing;
    assert_ptr_equal(turns->items, list_with(NULL, disturbance_intern(&(struct disturbance){
                                                       drain->awaits[0], list_with(NULL, ATOM("u1")),
                                                       ATOM("0a"), 100, HOLDER_ROLL, .stranded = true})));
    assert_string_equal(disturbance_list_text(turns), disturbing_text);

    struct surge surge =
        surge_of(decoded(KIND_DEPLOYMENT, "{\"metadata\":{\"name\":\"web\",\"labels\":{\"berth/"
                                          "surge\":\"v1.4.5\",\"berth/surge-node\":\"u1\"}}}"));
    assert_true(surge.node_uid == ATOM("u1") && surge.from == 4 && surge.to == 5);
}

TEST(a_record_that_cannot_be_trusted_is_refused)
{
    static const struct {
        const char *text, *complaint; /* NULL if it is fine */
    } cases[] = {
        {"{\"version\":1,\"revision\":\"a\",\"state\":\"Done\",\"added\":[]}", NULL},
        {"{\"version\":2,\"revision\":\"a\",\"state\":\"Done\"}", "later berth"},
        {"[]", "not of version 1"},
        {"{\"version\":1,\"state\":\"Done\"}", "revision"},
        {"{\"version\":1,\"revision\":\"a\",\"state\":\"Paused\"}", "state"},
        {"{\"version\":1,", "annotation berth/roll"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        atom problem = marks_problem(&annotated("berth/roll", cases[i].text)->marks);
        if (!problem != !cases[i].complaint || (problem && !strstr(problem, cases[i].complaint)))
            fail_msg("%s: %s", cases[i].text, problem ? problem : "was read");
    }
}

TEST(selectors_read_as_kubectl_reads_them)
{
    enum { MISSES, MATCHES, MALFORMED };
    static const struct {
        const char *text;
        int result;
    } cases[] = {
        {"", MATCHES},
        {"pool=web", MATCHES},
        {" pool == web ", MATCHES},
        {"pool!=web", MISSES},
        {"other!=web", MATCHES},
        {"pool,!spot", MATCHES},
        {"!pool", MISSES},
        {"role=", MATCHES},
        {"pool in (db, web)", MATCHES},
        {"pool notin(web)", MISSES},
        {"size>3,size<5", MATCHES},
        {"size>4", MISSES},
        {"pool=web,", MALFORMED},
        {"=web", MALFORMED},
        {"pool in web", MALFORMED},
        {"pool in (web", MALFORMED},
        {"size>x", MALFORMED},
        {"!pool=web", MALFORMED},
        {"pool web", MALFORMED},
    };
    LIST(label) labels =
        labels_with(labels_with(labels_with(NULL, ATOM("pool"), ATOM("web")), ATOM("size"), ATOM("4")),
                    ATOM("role"), NULL);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct selector *selector = selector_parse(cases[i].text, &(struct error){0});
        if ((selector ? selector_matches(selector, labels) : MALFORMED) != cases[i].result)
            fail_msg("\"%s\": want %d", cases[i].text, cases[i].result);
    }
}

/* Nodes n1 to n4 of 4 cpu, and on each of the first three a pod of 2 cpu. */
static struct cluster *half_full_cluster(void)
{
    struct cluster *cluster = cluster_new();

    for (int n = 1; n <= 4; n++)
        cluster_put(
            cluster,
            decoded(KIND_NODE, atom_format("{\"metadata\":{\"name\":\"n%d\"},\"status\":{\"allocatable\":"
                                           "{\"cpu\":\"4\",\"memory\":\"4Gi\",\"pods\":\"9\"}}}",
                                           n)));
    for (int n = 1; n <= 3; n++)
        cluster_put(cluster,
                    decoded(KIND_POD, atom_format("{\"metadata\":{\"name\":\"p%d\",\"labels\":{\"app\":\"a\"}"
                                                  ",\"ownerReferences\":[{\"apiVersion\":\"apps/v1\","
                                                  "\"kind\":\"ReplicaSet\",\"name\":\"a\",\"controller\":"
                                                  "true}]},\"spec\":{\"nodeName\":\"n%d\",\"containers\":"
                                                  "[{\"resources\":{\"requests\":{\"cpu\":\"2\"}}}]},"
                                                  "\"status\":{\"phase\":\"Running\",\"conditions\":"
                                                  "[{\"type\":\"Ready\",\"status\":\"True\"}]}}",
                                                  n, n)));
    return cluster;
}

static bool try_node(struct drain *drain, const char *name)
{
    return drain_try(drain, list_with(NULL, atom_from(name)));
}

TEST(later_nodes_redirect_earlier_moves_and_a_failed_try_changes_nothing)
{
    struct cluster *cluster = half_full_cluster();
    AUTO(config) config = {0};

    config_init(&config);
    struct drain_options options = {.config = &config};
    struct drain drain = drain_begin(cluster, &options);
    assert_true(try_node(&drain, "n1"));
    assert_string_equal(move_destination(&drain.moves.items[0]), "n4");
    assert_true(try_node(&drain, "n4"));
    assert_int_equal(drain.moves.count, 1);
    assert_string_equal(drain.moves.items[0].pod->node_name, "n1");

    const struct move before = drain.moves.items[0];
    atom full = move_destination(&before);
    assert_false(try_node(&drain, full));
    assert_int_equal(drain.blockers.count, 1);
    assert_int_equal(drain.moves.count, 1);
    assert_ptr_equal(drain.moves.items[0].replacement, before.replacement);
    assert_false(cluster_host(cluster, full)->node->cordoned);
    assert_int_equal(cluster_host(cluster, full)->pods.count, 2);
    drain_free(&drain);
    cluster_free(cluster);
}

TEST(budgets_recover_between_nodes_unless_they_go_at_once)
{
    for (int at_once = 0; at_once <= 1; at_once++) {
        struct cluster *cluster = half_full_cluster();
        AUTO(config) config = {0};

        config_init(&config);
        cluster_put(cluster,
                    decoded(KIND_BUDGET,
                            "{\"metadata\":{\"name\":\"a\"},\"spec\":{\"minAvailable\":2,\"selector\":{}}}"));
        struct drain_options options = {.config = &config, .at_once = at_once};
        struct drain drain = drain_begin(cluster, &options);
        assert_true(try_node(&drain, "n1"));
        assert_int_equal(try_node(&drain, "n2"), !at_once);
        drain_free(&drain);
        cluster_free(cluster);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_records_are_read_and_written),
        cmocka_unit_test(a_record_that_cannot_be_trusted_is_refused),
        cmocka_unit_test(selectors_read_as_kubectl_reads_them),
        cmocka_unit_test(later_nodes_redirect_earlier_moves_and_a_failed_try_changes_nothing),
        cmocka_unit_test(budgets_recover_between_nodes_unless_they_go_at_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
