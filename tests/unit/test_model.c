/* Quantities, selectors, tolerations and kinds. */
#include "support/unit.h"

#include "model/machine.h"

#include <inttypes.h>

#define REFUSED (-1)

static LIST(label) one_label(const char *key, const char *value)
{
    return key ? labels_with(NULL, atom_from(key), atom_from(value)) : NULL;
}

TEST(quantities_round_up_to_amounts)
{
    static const struct {
        const char *resource, *text;
        int64_t amount;
        const char *printed;
    } cases[] = {
        {"cpu", "2", 2000, "2"},
        {"cpu", "0.25", 250, "250m"},
        {"cpu", "+.5", 500, "500m"},
        {"cpu", "1n", 1, "1m"},
        {"cpu", "1001u", 2, "2m"},
        {"cpu", "1e-999999999999999999999", 1, "1m"},
        {"cpu", "0", 0, "0"},
        {"memory", "1.5Gi", 1610612736, "1536Mi"},
        {"memory", "500M", 500000000, "500M"},
        {"memory", "2e9", 2000000000, "2G"},
        {"memory", "1E3", 1000, "1k"},
        {"memory", "100m", 1, "1"},
        {"memory", "0.1Ki", 103, "103"},
        {"memory", "1.00000000000000000000000000000000000000001", 2, "2"},
        {"memory", "1E", AMOUNT_LIMIT, "8Pi"},
        {"memory", "99999999999999999999999999999999999999999Ei", AMOUNT_LIMIT, "8Pi"},
        {"hugepages-2Mi", "4Mi", 4194304, "4Mi"},
        {"example.test/gpu", "1k", 1000, "1000"},
        {"memory", "1K", REFUSED, NULL},
        {"memory", "1GB", REFUSED, NULL},
        {"memory", "1 Gi", REFUSED, NULL},
        {"memory", "1e", REFUSED, NULL},
        {"memory", "1.2.3", REFUSED, NULL},
        {"memory", "Gi", REFUSED, NULL},
        {"memory", "", REFUSED, NULL},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        atom resource = atom_from(cases[i].resource);
        nanos quantity;
        int64_t amount =
            quantity_parse(cases[i].text, &quantity) ? quantity_amount(resource, quantity) : REFUSED;
        if (amount != cases[i].amount ||
            (cases[i].printed && strcmp(amount_text(resource, amount).text, cases[i].printed)))
            fail_msg("\"%s\": got %" PRId64 ", %s", cases[i].text, amount,
                     amount_text(resource, amount).text);
    }
}

TEST(requirements_match_as_the_api_defines)
{
    static const struct {
        const char *name, *wanted, *key, *value;
        enum match match;
        bool matches;
    } cases[] = {
        {"in", "a", "k", "a", MATCH_IN, true},
        {"in, other value", "a", "k", "b", MATCH_IN, false},
        {"in, empty value", "", "k", "", MATCH_IN, true},
        {"in, absent is not empty", "", NULL, NULL, MATCH_IN, false},
        {"not in", "a", "k", "a", MATCH_NOT_IN, false},
        {"not in, absent", "a", "other", "a", MATCH_NOT_IN, true},
        {"exists, empty value", NULL, "k", "", MATCH_EXISTS, true},
        {"exists, absent", NULL, NULL, NULL, MATCH_EXISTS, false},
        {"does not exist", NULL, "k", "", MATCH_DOES_NOT_EXIST, false},
        {"does not exist, absent", NULL, NULL, NULL, MATCH_DOES_NOT_EXIST, true},
        {"greater, as numbers", "9", "k", "10", MATCH_GT, true},
        {"greater, equal", "9", "k", "9", MATCH_GT, false},
        {"less", "9", "k", "8", MATCH_LT, true},
        {"less, not a number", "9", "k", "8x", MATCH_LT, false},
        {"greater, too large", "9", "k", "99999999999999999999", MATCH_GT, false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct requirement *requirement =
            requirement_of(ATOM("k"), cases[i].match, atom_from(cases[i].wanted));
        if (requirement_matches(requirement, one_label(cases[i].key, cases[i].value)) != cases[i].matches)
            fail_msg("%s: want %d", cases[i].name, cases[i].matches);
    }
}

TEST(labels_are_equal_whatever_their_order)
{
    LIST(label) both = labels_with(one_label("a", "1"), ATOM("b"), ATOM("2"));

    assert_ptr_equal(labels_with(one_label("b", "2"), ATOM("a"), ATOM("1")), both);
    assert_ptr_equal(labels_without(both, ATOM("a")), one_label("b", "2"));
    assert_string_equal(labels_get(labels_with(both, ATOM("a"), ATOM("3")), ATOM("a")), "3");
}

TEST(selectors_combine_and_describe_themselves)
{
    LIST(label) labels = labels_with(one_label("app", "web"), ATOM("revision"), ATOM("7"));
    const struct selector *web = selector_from_labels(one_label("app", "web"));
    atom_list keys = list_from((atom[]){ATOM("revision"), ATOM("absent")}, 2);
    const struct selector *older = selector_with_keys(web, keys, MATCH_NOT_IN, labels);
    AUTO(buffer) text = {0};

    assert_false(selector_matches(NULL, labels));
    assert_true(selector_matches(selector_from_labels(NULL), NULL));
    assert_true(selector_matches(web, labels));
    assert_false(selector_matches(older, labels));
    assert_ptr_equal(selector_and(web, older), older);
    assert_null(selector_and(web, NULL));
    selector_describe(older, &text);
    assert_string_equal(text.data, "app=web,revision!=7");
}

TEST(a_toleration_must_match_key_value_and_effect)
{
    static const struct {
        const char *name, *key, *value;
        enum effect effect;
        bool any_value, tolerates;
    } cases[] = {
        {"exact", "team", "db", EFFECT_NO_SCHEDULE, false, true},
        {"any effect", "team", "db", EFFECT_ANY, false, true},
        {"any value", "team", NULL, EFFECT_NO_SCHEDULE, true, true},
        {"everything", NULL, NULL, EFFECT_ANY, true, true},
        {"other effect", NULL, NULL, EFFECT_NO_EXECUTE, true, false},
        {"other key", "pool", "db", EFFECT_ANY, true, false},
        {"empty value", "team", NULL, EFFECT_ANY, false, false},
    };
    const struct taint taint = {.key = ATOM("team"), .value = ATOM("db"), .effect = EFFECT_NO_SCHEDULE};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct toleration toleration = {.key = atom_from(cases[i].key),
                                              .value = atom_from(cases[i].value),
                                              .effect = cases[i].effect,
                                              .any_value = cases[i].any_value};
        if (tolerates(list_with(NULL, toleration_intern(&toleration)), &taint) != cases[i].tolerates)
            fail_msg("%s: want %d", cases[i].name, cases[i].tolerates);
    }
}

TEST(a_node_selector_needs_one_term_and_says_why_each_fails)
{
    const struct node node = {
        .meta = meta_intern(&(struct meta){.name = ATOM("n1"), .labels = one_label("pool", "web")})};
    const struct node_term *in_pool = node_term_intern(
        &(struct node_term){.labels = list_with(NULL, requirement_of(ATOM("pool"), MATCH_IN, ATOM("gpu")))});
    const struct node_term *by_name = node_term_intern(&(struct node_term){
        .names = list_with(NULL, requirement_of(ATOM("metadata.name"), MATCH_IN, ATOM("n1")))});
    struct node_selector selector = {
        .any_of = list_with(list_with(NULL, in_pool), node_term_intern(&(struct node_term){0}))};
    AUTO(buffer) text = {0};

    assert_true(node_selector_matches(NULL, &node));
    assert_false(node_selector_matches(&selector, &node));
    node_selector_describe_miss(&selector, &node, &text);
    assert_string_equal(text.data, "needs pool=gpu, has pool=web; or an empty term matches no node");

    selector.any_of = list_with(selector.any_of, by_name);
    assert_true(node_selector_matches(&selector, &node));
    selector.all_of = in_pool->labels;
    assert_false(node_selector_matches(&selector, &node));
}

TEST(a_kind_is_known_by_its_group_and_name)
{
    assert_int_equal(kind_find("v1", "Service"), KIND_SERVICE);
    assert_int_equal(kind_find("policy/v1beta1", "PodDisruptionBudget"), KIND_BUDGET);
    assert_int_equal(kind_find("serving.example.test/v1", "Service"), KIND_COUNT);
    assert_int_equal(kind_find("apps.example.test/v1", "StatefulSet"), KIND_COUNT);
    assert_int_equal(kind_find(NULL, "Pod"), KIND_COUNT);
}

TEST(a_contract_names_the_latest_of_its_versions)
{
    static const struct {
        const char *contract, *versions, *latest;
    } cases[] = {
        {"v1beta2", "v1beta1", "v1beta1"},
        {"v1beta1", "v1alpha3_v1beta1_v1alpha4", "v1beta1"},
        {"v1beta1", "v1alpha10_v1alpha9", "v1alpha10"},
        {"v1beta1", "v2beta1_v1_v3alpha1", "v1"},
        {"v1beta1", "v1beta3_v2beta1", "v2beta1"},
        {"v1beta1", "_other__v1alpha1_v99999999999999999999", "v1alpha1"},
        {"v1beta1", "", NULL},
        {"v1alpha4", "v1alpha4", NULL},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        atom found = contract_version(
            one_label(atom_format("cluster.x-k8s.io/%s", cases[i].contract), cases[i].versions));
        if (found != atom_from(cases[i].latest))
            fail_msg("%s: got %s", cases[i].versions, atom_text(found));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_round_up_to_amounts),
        cmocka_unit_test(requirements_match_as_the_api_defines),
        cmocka_unit_test(labels_are_equal_whatever_their_order),
        cmocka_unit_test(selectors_combine_and_describe_themselves),
        cmocka_unit_test(a_toleration_must_match_key_value_and_effect),
        cmocka_unit_test(a_node_selector_needs_one_term_and_says_why_each_fails),
        cmocka_unit_test(a_kind_is_known_by_its_group_and_name),
        cmocka_unit_test(a_contract_names_the_latest_of_its_versions),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
