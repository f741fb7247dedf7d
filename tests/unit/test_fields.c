/* JSON and protobuf, and the typed reads that serve both. */
#include "support/unit.h"

#include "codec/format/fields.h"
#include "codec/format/json.h"
#include "codec/format/protobuf.h"

#include <math.h>

#define BYTES(literal)                                                                                       \
    {                                                                                                        \
        literal, sizeof(literal) - 1                                                                         \
    }

static struct doc *parse(struct document *document, const char *text)
{
    struct error err;
    struct doc *doc = json_parse(document, text, strlen(text), &err);

    if (!doc)
        fail_msg("%s: %s", text, err.text);
    return doc;
}

/* Reads one field of each type, and describes them all. */
static atom read_sample(struct doc *doc)
{
    AUTO(buffer) text = {0};

    buffer_format(&text, "name=%s", atom_text(field_required_atom(doc, "name", 1)));
    buffer_format(&text, " count=%d", (int)field_integer(doc, "count", 2, -5, 300, 7));
    buffer_format(&text, " on=%d", field_bool(doc, "on", 3));
    buffer_format(&text, " at=%d", (int)field_time(doc, "at", 4));
    EACH (label, field_labels(doc, "labels", 5))
        buffer_format(&text, " %s:%s", label->key, atom_text(label->value));
    DOC_EACH (entry, field_quantities(doc, "limits", 6))
        buffer_format(&text, " %s:%d", entry->key, (int)quantity_amount(RESOURCE_CPU, doc_quantity(entry)));
    DOC_EACH (item, field_objects(doc, "items", 7))
        buffer_format(&text, " mode=%d",
                      field_choice(field_inline(item, 1), "mode", 1, CHOICES("Off", "On"), 0));
    return atom_from(text.data);
}

TEST(json_and_protobuf_read_alike)
{
    static const struct {
        const char *name, *json;
        struct bytes wire;
        const char *want;
    } cases[] = {
        {"defaults", "{\"name\":\"n\",\"count\":null}", BYTES("\012\001n"), "name=n count=7 on=0 at=0"},
        {"scalars", "{\"name\":\"n\",\"count\":3e2,\"on\":true,\"at\":\"1970-01-01T00:01:00Z\"}",
         BYTES("\012\001n\020\254\002\030\001\042\002\010\074"), "name=n count=300 on=1 at=60"},
        {"negative", "{\"name\":\"n\",\"count\":-1}",
         BYTES("\012\001n\020\377\377\377\377\377\377\377\377\377\001"), "name=n count=-1 on=0 at=0"},
        {"maps", "{\"name\":\"n\",\"labels\":{\"b\":\"\",\"a\":1},\"limits\":{\"c\":\"5m\"}}",
         BYTES("\012\001n\052\003\012\001b\052\006\012\001a\022\0011\062\011\012\001c\022\004\012\0025m"),
         "name=n count=7 on=0 at=0 a:1 b: c:5"},
        {"inline structs", "{\"name\":\"n\",\"items\":[{\"mode\":\"On\"},{}]}",
         BYTES("\072\006\012\004\012\002On\012\001n\072\000"), "name=n count=7 on=0 at=0 mode=1 mode=0"},
        {"unknown fields", "{\"x\":[{}],\"name\":\"n\"}", BYTES("\115abcd\121abcdefgh\012\001n"),
         "name=n count=7 on=0 at=0"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(document) document = {0};
        atom from_json = read_sample(parse(&document, cases[i].json));
        atom from_wire = read_sample(protobuf_doc(&document, cases[i].wire));
        if (document.failed || from_json != atom_from(cases[i].want) || from_wire != from_json)
            fail_msg("%s: JSON gave \"%s\", protobuf \"%s\" %s", cases[i].name, from_json, from_wire,
                     document.error.text);
    }
}

TEST(the_first_bad_field_is_named_with_its_path)
{
    static const struct {
        const char *json, *error;
    } cases[] = {
        {"{\"count\":true}", "name: is required"},
        {"{\"name\":[]}", "name: expected a string, found a list"},
        {"{\"name\":\"n\",\"count\":301}", "count: 301 is not between -5 and 300"},
        {"{\"name\":\"n\",\"count\":1.5}", "count: 1.5 is not a whole number"},
        {"{\"name\":\"n\",\"on\":\"yes\"}", "on: expected true or false, found \"yes\""},
        {"{\"name\":\"n\",\"at\":\"noon\"}", "at: \"noon\" is not a time"},
        {"{\"name\":\"n\",\"limits\":{\"cpu\":\"2 cores\"}}", "limits.cpu: \"2 cores\" is not a quantity"},
        {"{\"name\":\"n\",\"limits\":{\"cpu\":-1}}", "limits.cpu: -1 is negative"},
        {"{\"name\":\"n\",\"items\":[{},3]}", "items[1]: expected an object"},
        {"{\"name\":\"n\",\"items\":[{\"mode\":\"on\"}]}", "items[0].mode: expected Off or On, found \"on\""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(document) document = {0};
        read_sample(parse(&document, cases[i].json));
        assert_contains(document.error.text, cases[i].error);
    }
}

TEST(a_field_that_nothing_read_is_found)
{
    AUTO(document) document = {0};
    struct doc *doc = parse(&document, "{\"name\":\"n\",\"items\":[{\"mode\":\"On\",\"mood\":1}]}");

    read_sample(doc);
    assert_string_equal(doc_first_unread(doc)->key, "mood");
}

TEST(malformed_protobuf_fails_the_document)
{
    static const struct {
        const char *name;
        struct bytes wire;
    } cases[] = {
        {"length past the end", BYTES("\012\005n")},
        {"huge length", BYTES("\012\377\377\377\377\377\377\377\377\377\001")},
        {"unfinished number", BYTES("\012\001n\020\200")},
        {"endless number", BYTES("\012\001n\020\200\200\200\200\200\200\200\200\200\200\001")},
        {"group", BYTES("\012\001n\113")},
        {"number for a string", BYTES("\010\001")},
        {"broken inner message", BYTES("\012\001n\072\001\012")},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(document) document = {0};
        read_sample(protobuf_doc(&document, cases[i].wire));
        if (!document.failed)
            fail_msg("%s: accepted", cases[i].name);
    }
}

TEST(only_a_whole_envelope_unwraps)
{
    const struct bytes whole = BYTES("k8s\000\012\000\022\002hi");
    struct bytes message;

    assert_true(protobuf_unwrap(whole, &message));
    assert_int_equal(message.length, 2);
    assert_memory_equal(message.data, "hi", 2);
    for (size_t length = 0; length < whole.length; length++)
        assert_false(protobuf_unwrap((struct bytes){whole.data, length}, &message));
}

TEST(malformed_json_is_refused)
{
    static const char *const cases[] = {"", "{", "{\"a\":1,}", "[1] 2", "\"\xff\"", "{a:1}", "01", "nul"};
    AUTO(document) document = {0};
    AUTO(buffer) deep = {0};
    struct error err;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (json_parse(&document, cases[i], strlen(cases[i]), &err))
            fail_msg("accepted %s", cases[i]);
    }
    for (int i = 0; i < 4 * DOC_DEPTH_LIMIT; i++)
        buffer_add_char(&deep, i < 2 * DOC_DEPTH_LIMIT ? '[' : ']');
    assert_null(json_parse(&document, deep.data, deep.length, &err));
    assert_contains(err.text, "levels deep");
}

TEST(json_is_written_back_as_it_was_read)
{
    const char *text =
        "{\"a\":[1,-2.5,18446744073709551615,true,null,{}],\"b\\\"\":\"x\\u0000\\né\",\"c\":[]}";
    AUTO(document) document = {0};
    AUTO(buffer) out = {0};

    json_doc(&(struct json){.out = &out}, NULL, parse(&document, text));
    assert_string_equal(out.data, text);
}

TEST(pretty_json_is_indented_and_has_no_infinity)
{
    AUTO(buffer) out = {0};
    struct json json = {.out = &out, .pretty = true};

    json_begin_object(&json, NULL);
    json_begin_array(&json, "list");
    json_real(&json, NULL, 0.1);
    json_real(&json, NULL, INFINITY);
    json_end_array(&json);
    json_string(&json, "none", NULL);
    json_end_object(&json);
    assert_string_equal(out.data, "{\n  \"list\": [\n    0.1,\n    null\n  ],\n  \"none\": null\n}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_and_protobuf_read_alike),
        cmocka_unit_test(the_first_bad_field_is_named_with_its_path),
        cmocka_unit_test(a_field_that_nothing_read_is_found),
        cmocka_unit_test(malformed_protobuf_fails_the_document),
        cmocka_unit_test(only_a_whole_envelope_unwraps),
        cmocka_unit_test(malformed_json_is_refused),
        cmocka_unit_test(json_is_written_back_as_it_was_read),
        cmocka_unit_test(pretty_json_is_indented_and_has_no_infinity),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
