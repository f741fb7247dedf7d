#include "codec/format/yaml.h"
#include "codec/input/input.h"
#include "codec/input/lookahead.h"
#include "codec/input/scan.h"
#include "codec/objects/decode.h"
#include "support/scratch.h"
#include "support/unit.h"

#include <stdio.h>
#include <unistd.h>

/* Rows write JSON's quotes as apostrophes. */
#define POD(name) "{'apiVersion': 'v1', 'kind': 'Pod', 'metadata': {'name': '" name "'}}"
#define BARE(name) "{'metadata': {'name': '" name "'}}"
#define LIST_OF(kind, items) "{'kind': '" kind "List', 'apiVersion': 'v1', 'items': [" items "]}\n"
#define YAML_POD(name) "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " name "\n"
#define LOG(text)                                                                                            \
    "==== START logs for container c of pod a/b ====\n" text "==== END logs for container c of pod a/b "     \
    "====\n"

static struct reading {
    struct buffer seen; /* "Pod/a Node/b", or the error */
    struct buffer warnings;
    uint64_t unknown_kinds;
    size_t count, most_values, reports;
} reading;

static bool note_object(void *context, const struct input_object *object)
{
    enum kind kind = kind_find(object->api_version, object->kind);
    const void *decoded =
        kind == KIND_COUNT ? NULL : decode_object(kind, object->doc, &(struct decode_options){0});

    (void)context;
    if (decoded && reading.count++ < 10) {
        buffer_separate(&reading.seen, " ");
        buffer_format(&reading.seen, "%s/%s", object->kind, meta_of(decoded)->name);
    }
    reading.most_values = MAX(reading.most_values, value_count());
    return kind != KIND_COUNT;
}

static void note_progress(void *context, uint64_t bytes, uint64_t objects)
{
    (void)context;
    reading.reports += bytes > 0 && objects > 0;
}

static const char *read_paths(const char *const *paths, size_t count)
{
    AUTO(input) input = {.object = note_object, .progress = note_progress};
    struct error err;

    buffer_free(&reading.seen);
    buffer_free(&reading.warnings);
    reading = (struct reading){0};
    if (!input_read(&input, paths, count, &err)) {
        buffer_free(&reading.seen);
        buffer_add(&reading.seen, err.text);
    }
    VEC_EACH (warning, input.warnings)
        buffer_format(&reading.warnings, "%s\n", *warning);
    reading.unknown_kinds = input.unknown_kinds;
    return buffer_text(&reading.seen);
}

#define READ(...) read_paths((const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static const char *put(const char *path, const char *text)
{
    char *quoted = xstrdup(text);

    for (char *at = quoted; (at = strchr(at, '\''));)
        *at = '"';
    scratch_write(path, quoted);
    free(quoted);
    return path;
}

static const struct {
    const char *name, *text, *want;
} files[] = {
    {"one JSON object", POD("a"), "Pod/a"},
    {"a JSON stream", POD("a") POD("b") "\n" POD("c"), "Pod/a Pod/b Pod/c"},
    {"JSON with separators", "# c\n---\n" POD("a") "\r\n---\r\n" POD("b"), "Pod/a Pod/b"},
    {"JSON and then YAML", POD("a") "\n---\n" YAML_POD("b"), "Pod/a Pod/b"},
    {"a bare array", "[" POD("a") "," POD("b") "]", "Pod/a Pod/b"},
    {"kindless items", LIST_OF("Node", BARE("a") "," BARE("b")), "Node/a Node/b"},
    {"the kind after the items, which keep their order",
     "{'items': [" POD("a") "," BARE("b") "," POD("c") "], 'kind': 'PodList', 'apiVersion': 'v1'}",
     "Pod/a Pod/b Pod/c"},
    {"the same in YAML", "apiVersion: v1\nitems:\n- metadata: {name: a}\nkind: NodeList\n", "Node/a"},
    {"a list of lists", LIST_OF("", LIST_OF("Pod", BARE("a")) "," POD("b")), "Pod/a Pod/b"},
    {"null items", "{'kind': 'PodList', 'apiVersion': 'v1', 'items': null}", ""},
    {"brackets and escapes in strings",
     "[{'x': '}]\\'\\\\', 'apiVersion': 'v1', 'kind': 'Pod', 'metadata': {'name': 'a'}}]", "Pod/a"},
    {"flow YAML",
     "{apiVersion: v1, kind: Pod, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Pod, metadata: {name: "
     "b}}",
     "Pod/a Pod/b"},
    {"JSON that turns out to be YAML, read once", LIST_OF("Pod", BARE("a") ", {metadata: {name: b}},"),
     "Pod/a Pod/b"},
    {"the same while items wait",
     "{'items': [" BARE("a") ", {metadata: {name: b}}], kind: PodList, apiVersion: v1}", "Pod/a Pod/b"},
    {"a quote in a comment in JSON",
     "{'kind': 'Pod', # 5' disk\n'apiVersion': 'v1', 'metadata': {'name': 'a'}}", "Pod/a"},
    {"indented YAML", "\n  apiVersion: v1\n  kind: Pod\n  metadata: {name: a}\n", "Pod/a"},
    {"helm output",
     "Pulled: chart\n---\n# Source: a\n---\n" YAML_POD("a") "---\n\n---\n" YAML_POD("b") "...\n",
     "Pod/a Pod/b"},
    {"anchors across items",
     "kind: List\nitems:\n- &p {apiVersion: v1, kind: Pod, metadata: {name: a}}\n- {<<: *p, metadata: {name: "
     "b}}\n",
     "Pod/a Pod/b"},
    {"anchored items", "kind: List\nitems: &all\n- " POD("a"), "Pod/a"},
    {"another group's Node", "{'apiVersion': 'config.openshift.io/v1', 'kind': 'Node'}" POD("a"), "Pod/a"},
    {"a custom resource with items",
     "apiVersion: a.io/v1\nitems: [1, {metadata: {}}]\nkind: Menu\n---\n" YAML_POD("a"), "Pod/a"},
    {"logs", LIST_OF("Pod", BARE("a")) LOG("{\n\xFF") LOG("") LIST_OF("Pod", BARE("b")), "Pod/a Pod/b"},
    {"a marker that is not at the start of a line", YAML_POD("a") "x: '==== START logs'\n", "Pod/a"},

    {"nothing", "# empty\n", "f: holds no Kubernetes objects"},
    {"another tool's JSON", "{'name': 'left-pad'}", "f: holds no Kubernetes objects"},
    {"a table", "NAME READY\nweb 1/1\n", "f:1: expected a Kubernetes object, found \"NAME READY web 1/1\""},
    {"no kind", YAML_POD("a") "---\napiVersion: v1\nmetadata: {name: b}\n",
     "f:6: object b: kind: is required"},
    {"no version", "kind: Pod\nmetadata: {name: a, namespace: n}\n", "f:1: Pod n/a: apiVersion: is required"},
    {"no kind in a List", LIST_OF("", "\n" BARE("a")), "f:2: object a: kind: is required"},
    {"items that are no list", "kind: List\nitems: 3\n", "f:2: List: items: expected a list"},
    {"a bad YAML field", YAML_POD("a") "spec:\n  priority: high\n",
     "f:6: Pod a: spec.priority: expected a number, found \"high\""},
    {"a bad field of a JSON item",
     LIST_OF("Pod", "\n{'metadata': {'name': 'a'},\n'spec': {'containers': [\n3]}}"),
     "f:4: Pod a: spec.containers[0]: expected an object, found \"3\""},
    {"a bad field after a repeated key",
     LIST_OF(
         "Pod",
         "{'metadata': {'name': 'a'}, 'spec': {'overhead': {\n'cpu': [1, 2],\n'cpu': 1,\n'memory': 'x'}}}"),
     "f:4: Pod a: spec.overhead.memory: \"x\" is not a quantity such as 2, 500m or 1Gi"},
    {"a bad JSON field", "\n{\n'kind': 'Pod',\n'apiVersion': 'v1',\n'metadata': {'name': 'a'},\n'spec': []}",
     "f:6: Pod a: spec: expected an object, found a list"},
    {"a bad field in a list within a list",
     LIST_OF("", LIST_OF("Pod", BARE("a") ",\n{'metadata':\n{'name': []}}")),
     "f:3: Pod: metadata.name: expected a string, found a list"},
    {"bad YAML after JSON with a comma too many", LIST_OF("Pod", BARE("a") ",") "---\na: b: c",
     "f:3: malformed YAML: mapping values are not allowed in this context"},
    {"lines after logs", LOG("1\n2\n") "kind: Pod\n", "f:5: Pod: apiVersion: is required"},
    {"a missing comma", "{'kind': 'List',\n'items': [" POD("a") "\n" POD("b") "]}",
     "f:3: malformed JSON: did not find expected ',' or ']' (while parsing a flow sequence from line 2)"},
    {"a log without an end", POD("a") "\n==== START logs\nx", "f: is cut short, in the middle of a log"},
    {"a YAML list cut between items", "apiVersion: v1\nitems:\n- " POD("a"),
     "f:1: kind: is required after items; is the file cut short?"},
    {"a space in a kind", "{'apiVersion': 'v1', 'kind': 'Pod '}",
     "f:1: Pod : kind: \"Pod \" has a character that does not belong"},
    {"a stop after a version", "kind: Pod\napiVersion: a/v1.",
     "f:2: Pod: apiVersion: \"a/v1.\" has a character that does not belong"},
    {"a comment before JSON", "// pods\n", "f:1: JSON has no // comments"},
    {"a zip file", "PK\3\4", "f: cannot read the archive: Truncated ZIP file header"},
};

TEST(files_give_their_objects_or_one_error)
{
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(READ(put("f", files[i].text)), files[i].want) != 0)
            fail_msg("%s: got \"%s\", want \"%s\"", files[i].name, READ("f"), files[i].want);
    }
}

TEST(the_edge_of_a_read_may_fall_anywhere)
{
    const char *text = "{'items': [" BARE(
        "a\\u002db") "], 'n': 12, 'kind': 'PodList', 'apiVersion': 'v1'}\n" LOG("x") "---\n" YAML_POD("c");

    for (int before = 0; before <= (int)strlen(text); before++) {
        if (strcmp(READ(put("f", atom_format("%*s\n%s", 65535 - before, "", text))), "Pod/a-b Pod/c") != 0)
            fail_msg("%d bytes before the edge: %s", before, READ("f"));
    }
}

TEST(a_cut_list_never_passes)
{
    const char *text = LIST_OF("Pod", BARE("a") "," BARE("b"));

    for (int length = 1; length < (int)strlen(text) - 1; length++) {
        if (!strstr(READ(put("f", atom_format("%.*s", length, text))), "malformed"))
            fail_msg("cut at %d: %s", length, READ("f"));
    }
}

TEST(blocks_and_bytes_find_the_same_end)
{
    unsigned seed = 1;

    for (int round = 0; round < 2000; round++) {
        struct scan whole = {0}, stepwise = {0};
        char text[400] = "[[[";
        bool found = false;
        for (size_t i = 3; i < sizeof text; i++)
            text[i] = "\"{}[]aaaaa;=Y\xFB\\"[rand_r(&seed) % (i % 97 == 63 ? 15 : 14)];
        for (size_t length = 1; length <= sizeof text && !found; length++)
            found = scan_value(&stepwise, text, length);
        if (scan_value(&whole, text, sizeof text) != found || whole.length != stepwise.length)
            fail_msg("round %d: ends at %zu and at %zu", round, whole.length, stepwise.length);
    }
}

TEST(a_pipe_may_give_the_kind_last)
{
    const char text[] =
        "{\"items\": [{\"metadata\": {\"name\": \"a\"}}], \"apiVersion\": \"v1\", \"kind\": \"NodeList\"}";
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    close(ends[1]);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    assert_string_equal(READ("-"), "Node/a");
    assert_string_equal(READ("-"), "standard input: holds no Kubernetes objects");
}

TEST(a_list_may_be_larger_than_an_object)
{
    static const char *const forms[][3] = {
        {"{'kind': 'PodList', 'apiVersion': 'v1', 'items': [null",
         ",\n{'metadata': {'name': 'p%d'}, 'x': '%*s'}", "]}"},
        {"kind: PodList\napiVersion: v1\nitems:", "\n- {metadata: {name: p%d}, x: '%*s'}", "\n"},
    };

    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        AUTO(buffer) text = {0};
        buffer_add(&text, forms[form][0]);
        for (int i = 0; i < 5000; i++)
            buffer_format(&text, forms[form][1], i, 3500, "");
        buffer_add(&text, forms[form][2]);
        assert_true(text.length > OBJECT_LIMIT_BYTES);
        value_sweep();
        size_t values_before = value_count();
        assert_contains(READ(put("f", text.data)), "Pod/p0 Pod/p1");
        assert_int_equal(reading.count, 5000);
        assert_true(reading.most_values < values_before + 2500);
        assert_true(reading.reports > 0);
    }
}

/* Only the JSON parser takes a surrogate pair, and only the YAML parser a bare key. */
TEST(the_start_of_a_long_document_chooses_its_parser)
{
    static const struct {
        const char *early, *late, *want;
    } cases[] = {
        {"{'x': '\\ud83d\\ude00'}", "null", "Pod/p0"},
        {"{x: 1}", "{x: 1}", "Pod/p0"},
        {"{'x': 1}", "{x: 1}", "f:302: malformed JSON"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int shift = 0; shift < 60; shift += 20) {
            AUTO(buffer) text = {0};
            buffer_format(&text, "{'kind': 'PodList', 'apiVersion': 'v1', 'y': %*s, 'items': [", 3976 + shift,
                          cases[i].early);
            for (int n = 0; n < 300; n++)
                buffer_format(&text, "\n{'metadata': {'name': 'p%d'}, 'x': [[1, '],\\'{'], '%*s']},%*s", n,
                              4036, "", 3 - (n > 9) - (n > 99), "");
            buffer_format(&text, "\n{'metadata': {'name': 'last'}, 'x': %s}]}", cases[i].late);
            assert_contains(READ(put("f", text.data)), cases[i].want);
            assert_int_equal(reading.count, cases[i].want[0] == 'P' ? 301 : 300);
        }
    }
}

TEST(a_piece_of_the_lookahead_may_end_anywhere)
{
    static const struct {
        const char *tail;
        bool is_json;
    } cases[] = {
        {"1, {\"a\": [1, \",]\"], \"b\": {\"c\": 1, \"d\": 2}}, 2]", true},
        {"1, {\"a\": [1, 2], \"b\": {\"c\": 1, d: 2}}, 2]", false},
        {"1, {\"a\": [1, 2,], \"b\": 1}, 2]", false},
        {"1, {\"a\": 1, \"b\"}, 2]", false},
        {"1, # 5\" disk\n\"a\"]", false},
        {"1, [1, \"a\": 1], 2]", false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int before = 0; before < (int)strlen(cases[i].tail); before++) {
            const char *text = atom_format("[%*s%s", 65535 - before, "", cases[i].tail);
            if (lookahead_is_json(text, strlen(text)) != cases[i].is_json)
                fail_msg("%s: wrong with %d bytes in the first piece", cases[i].tail, before);
        }
    }
}

TEST(objects_past_a_limit_are_refused)
{
    static const struct {
        const char *start, *repeated;
        size_t times;
        const char *want;
    } cases[] = {
        {"{'a': '", "12345678", OBJECT_LIMIT_BYTES / 7, "f:1: an object is larger than the limit of 16 MiB"},
        {"a: ", "12345678", OBJECT_LIMIT_BYTES / 7, "f:1: an object is larger than the limit of 16 MiB"},
        {"", "[", 100000, "f:1: nested more than 200 levels deep"},
        {"a: ", "[", 100000, "f:1: nested more than 200 levels deep"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(buffer) text = {0};
        buffer_add(&text, cases[i].start);
        for (size_t n = 0; n < cases[i].times; n++)
            buffer_add(&text, cases[i].repeated);
        if (strcmp(READ(put("f", text.data)), cases[i].want) != 0)
            fail_msg("row %zu: %s", i, buffer_text(&reading.seen));
    }
}

TEST(a_folder_is_read_in_order_and_once)
{
    put("d/b/z.yml", YAML_POD("b"));
    put("d/a.JSON", POD("a"));
    put("d/c.yaml", YAML_POD("c"));
    put("d/.git/x.yaml", "{");
    put("d/notes.txt", "{");
    put("d/Chart.yaml", "apiVersion: v2\nname: chart\n");
    assert_int_equal(symlink("..", "d/b/up"), 0);
    assert_string_equal(READ("d"), "Pod/a Pod/b Pod/c");
    assert_string_equal(reading.warnings.data,
                        "d/Chart.yaml:1: skipped a document that is not a Kubernetes object\n");
    assert_int_equal(reading.unknown_kinds, 0);
    put("d/broken.yaml", "a: b: c");
    assert_contains(READ("d/"), "d/broken.yaml:1: malformed YAML");
    put("e/notes.txt", "");
    assert_contains(READ("e"), "e: holds no Kubernetes objects in files named");
}

TEST(what_is_skipped_is_mentioned)
{
    assert_string_equal(READ(put("empty", ""), put("f", POD("a"))), "Pod/a");
    assert_contains(reading.warnings.data, "empty: holds no object that bears on placement");
    READ(put("f", "apiVersion: v1\nkind: Deployment\n"));
    assert_contains(reading.warnings.data, "f:1: skipped v1 Deployment; did you mean apps/v1 Deployment?");
    READ(put("f", "{'kind': 'PodList', 'apiVersion': 'v1', 'metadata': {'continue': 'x'}, 'items': []}"));
    assert_contains(reading.warnings.data, "one page of several");
}

static bool is_unknown(enum kind kind)
{
    return reading.unknown_kinds & KIND_BIT(kind);
}

TEST(a_must_gather_skips_only_what_does_not_matter)
{
    put("m [1]/timestamp", "");
    put("m [1]/image/cluster-scoped-resources/core/nodes/n.yaml",
        "{apiVersion: v1, kind: Node, metadata: {name: n1}}");
    put("m [1]/image/namespaces/a/core/pods.yaml", "apiVersion: v1\nitems:\n- " POD("a") "\nkind: PodList\n");
    put("m [1]/image/namespaces/a/policy/poddisruptionbudgets.yaml",
        "apiVersion: policy/v1beta1\nitems: null\nkind: PodDisruptionBudgetList\n");
    put("m [1]/image/namespaces/a/route.openshift.io/routes.yaml", "a: b: c");
    put("m [1]/image/static-pods/etcd.yaml", YAML_POD("template"));
    assert_string_equal(READ("m [1]"), "Node/n1 Pod/a");
    assert_false(is_unknown(KIND_BUDGET));
    assert_true(is_unknown(KIND_VOLUME));
    assert_contains(reading.warnings.data, "free room can be overstated");
    assert_string_equal(READ("m [1]/image"), "Node/n1 Pod/a");
    put("m [1]/image/namespaces/b/core/pods.yaml", "items: [");
    assert_contains(READ("m [1]"), "namespaces/b/core/pods.yaml:2: malformed YAML");
}

TEST(a_support_bundle_names_kinds_by_its_paths)
{
    put("s/cluster-resources/nodes.json", "[" BARE("n") "]");
    put("s/cluster-resources/pods/jobs.json", "[" BARE("a") "]");
    put("s/cluster-resources/pvs.json", "null");
    put("s/cluster-resources/pvcs/a.json", "[]");
    put("s/cluster-resources/pvcs-errors.json", "{'b': 'forbidden'}");
    put("s/analysis.json", "[{");
    assert_string_equal(READ("s"), "Node/n Pod/a");
    assert_false(is_unknown(KIND_VOLUME));
    assert_true(is_unknown(KIND_CLAIM));
    assert_true(is_unknown(KIND_BUDGET));
    assert_contains(reading.warnings.data, "could not collect every PersistentVolumeClaim");
    scratch_write_bytes("s/more.json", "[\0]\0", 4);
    assert_contains(READ("s"), "s/more.json: looks like UTF-16");
}

enum { LONG_LIST = 4000, LARGE_EVERY = 1500 };

static bool expect_next_pod(void *context, const struct input_object *object)
{
    size_t *count = context;
    const struct pod *pod = decode_object(KIND_POD, object->doc, &(struct decode_options){0});

    assert_int_equal(object->doc->line, *count + 2);
    if (pod)
        assert_string_equal(pod->meta->name, atom_format("p%zu", (*count)++));
    return true;
}

/* Item `at`, on line `at` + 2, is replaced by `fault`. Some items are too large to be parsed ahead, and
 * the first of them settles that the text is JSON. */
static size_t read_long_list(size_t at, const char *fault, const char *ending, struct error *err)
{
    size_t count = 0;
    AUTO(input) input = {.object = expect_next_pod, .context = &count};
    AUTO(buffer) text = {0};

    buffer_add(&text, "[\n");
    for (size_t i = 0; i < LONG_LIST; i++) {
        if (i == at)
            buffer_add(&text, fault);
        else
            buffer_format(&text,
                          "{'apiVersion': 'v1', 'kind': 'Pod', 'metadata': {'name': 'p%zu'}, 'x': '%*s'}", i,
                          i % LARGE_EVERY ? 0 : (int)LOOKAHEAD_BYTES, "");
        buffer_add(&text, i + 1 < LONG_LIST ? ",\n" : ending);
    }
    *err = (struct error){0};
    input_read(&input, (const char *[]){put("long.json", text.data)}, 1, err);
    return count;
}

TEST(a_long_list_keeps_its_order_and_stops_at_its_first_fault)
{
    const char *const faults[][2] = {
        {"{'apiVersion': 'v1', 'kind': 'Pod', 'metadata': {'name': 'bad'}, 'spec': 1}",
         "Pod bad: spec: expected an object"},
        {"{'a': tru}", "malformed JSON"},
        {",", "malformed JSON: expected a value"}};
    struct error err;

    assert_int_equal(read_long_list(LONG_LIST, NULL, "]", &err), LONG_LIST);
    assert_string_equal(err.text, "");
    assert_int_equal(read_long_list(LONG_LIST, NULL, "", &err), LONG_LIST);
    assert_contains(err.text, "cut short");
    for (size_t at = LONG_LIST - 1; at > LONG_LIST / 2; at -= 333) {
        for (size_t i = 0; i < COUNT_OF(faults); i++) {
            assert_int_equal(read_long_list(at, faults[i][0], "", &err), at);
            assert_contains(err.text, atom_format("long.json:%zu: %s", at + 2, faults[i][1]));
        }
    }
}

TEST(only_a_list_supplies_what_a_dump_omits)
{
    const char *budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}}";

    put("c/nodes.json", LIST_OF("Node", BARE("n")));
    put("c/default/replication-controllers.json", LIST_OF("ReplicationController", ""));
    put("stream", LIST_OF("Node", BARE("n")) LIST_OF("Event", "") LIST_OF("ReplicationController", "")
                      LIST_OF("Pod", ""));
    put("one", budget);
    put("all", atom_format("kind: List\nitems: [%s]", budget));
    for (int i = 0; i < 2; i++) {
        READ(i ? "stream" : "c", "one");
        assert_true(is_unknown(KIND_BUDGET));
        assert_contains(reading.warnings.data, "--all-namespaces");
        READ(i ? "stream" : "c", "all");
        assert_false(is_unknown(KIND_BUDGET));
        assert_true(is_unknown(KIND_VOLUME));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(files_give_their_objects_or_one_error),
        SCRATCH_TEST(the_edge_of_a_read_may_fall_anywhere),
        SCRATCH_TEST(a_cut_list_never_passes),
        cmocka_unit_test(blocks_and_bytes_find_the_same_end),
        SCRATCH_TEST(a_pipe_may_give_the_kind_last),
        SCRATCH_TEST(a_list_may_be_larger_than_an_object),
        SCRATCH_TEST(a_long_list_keeps_its_order_and_stops_at_its_first_fault),
        SCRATCH_TEST(the_start_of_a_long_document_chooses_its_parser),
        cmocka_unit_test(a_piece_of_the_lookahead_may_end_anywhere),
        SCRATCH_TEST(objects_past_a_limit_are_refused),
        SCRATCH_TEST(a_folder_is_read_in_order_and_once),
        SCRATCH_TEST(what_is_skipped_is_mentioned),
        SCRATCH_TEST(a_must_gather_skips_only_what_does_not_matter),
        SCRATCH_TEST(a_support_bundle_names_kinds_by_its_paths),
        SCRATCH_TEST(only_a_list_supplies_what_a_dump_omits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
