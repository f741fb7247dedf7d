#include "support/unit.h"

#include "codec/format/fields.h"
#include "kube/watch/frames.h"
#include "kube/watch/seen_versions.h"

#define BYTES(literal)                                                                                       \
    {                                                                                                        \
        literal, sizeof(literal) - 1                                                                         \
    }

static void add_name(void *context, struct doc *object)
{
    buffer_add(context, atom_text(field_text(field_object(object, "metadata", 1), "name", 1)));
}

TEST(a_watch_reads_alike_wherever_it_is_cut)
{
    static const struct bytes streams[] = {
        BYTES("{\"type\":\"ADDED\",\"object\":{\"metadata\":{\"name\":\"p\"}}}\n"
              "{\"type\":\"DELETED\",\"object\":{\"metadata\":{\"name\":\"q\"}}}\n"),
        BYTES("\0\0\0\x16\n\5ADDED\x12\x0d\n\x0bk8s\0\x12\5\n\3\n\1p"
              "\0\0\0\x18\n\7DELETED\x12\x0d\n\x0bk8s\0\x12\5\n\3\n\1q"),
    };
    AUTO(document) document = {0};

    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        for (size_t cut = 0; cut <= streams[i].length; cut++) {
            AUTO(buffer) seen = {0};
            struct bytes rest = {streams[i].data, cut};
            struct watch_event event;
            struct error err;
            for (int part = 0; part < 2; part++, rest.length += streams[i].length - cut) {
                while (watch_event_read(&document, &rest, &event, &err) == FRAME_READ) {
                    buffer_add_char(&seen, event.type == WATCH_ADDED ? '+' : '-');
                    add_name(&seen, event.object);
                }
            }
            if (strcmp(buffer_text(&seen), "+p-q") != 0)
                fail_msg("stream %zu cut at %zu: got \"%s\"", i, cut, buffer_text(&seen));
        }
    }
}

TEST(a_broken_event_is_malformed)
{
    static const struct bytes streams[] = {BYTES("<html>"), BYTES("{\"type\":\"ADDED\"}\n"),
                                           BYTES("{\"type\n"), BYTES("{\"type\":\"NEW\",\"object\":{}}\n"),
                                           BYTES("\0\0\0\1\n")};
    AUTO(document) document = {0};

    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        struct bytes rest = streams[i];
        struct watch_event event;
        struct error err;
        if (watch_event_read(&document, &rest, &event, &err) != FRAME_MALFORMED)
            fail_msg("stream %zu", i);
    }
}

TEST(only_a_whole_list_is_a_page)
{
    static const struct {
        const char *name, *items; /* NULL if it is refused */
        struct bytes body;
    } cases[] = {
        {"JSON", "p",
         BYTES("{\"metadata\":{\"resourceVersion\":\"7\"},\"items\":[{\"metadata\":{\"name\":\"p\"}}]}")},
        {"null items", "", BYTES("{\"metadata\":{\"resourceVersion\":\"7\"},\"items\":null}")},
        {"protobuf", "p", BYTES("k8s\0\x12\x0c\n\3\x12\0017\x12\5\n\3\n\1p")},
        {"a cut item", NULL, BYTES("k8s\0\x12\x0e\n\3\x12\0017\x12\5\n\3\n\1p\x12\5")},
        {"another object", NULL, BYTES("{}")},
        {"nothing", NULL, BYTES("")},
    };
    AUTO(document) document = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(buffer) seen = {0};
        struct page page;
        struct error err;
        bool ok = page_read(&document, cases[i].body, add_name, &seen, &page, &err);
        if (ok != (cases[i].items != NULL) || strcmp(buffer_text(&seen), atom_text(cases[i].items)) != 0)
            fail_msg("%s: got %d, \"%s\"", cases[i].name, ok, buffer_text(&seen));
    }
}

static enum version_change record(struct seen_versions *seen, const char *name, const char *uid,
                                  const char *version)
{
    return seen_versions_record(seen, &(struct object_version){NULL, atom_from(name), uid, version});
}

static void add_deleted(void *context, atom namespace, atom name)
{
    (void)namespace;
    buffer_add(context, name);
}

TEST(a_second_list_reports_only_differences)
{
    AUTO(buffer) deleted = {0};
    struct seen_versions seen = {0};

    value_sweep();
    size_t values = value_count();
    for (const char *name = "abcd"; *name; name++)
        assert_int_equal(record(&seen, atom_from_bytes(name, 1), "u", "1"), VERSION_CHANGED);
    seen_versions_begin_list(&seen);
    assert_int_equal(record(&seen, "a", "u", "1"), VERSION_SAME);
    assert_int_equal(record(&seen, "c", "u", "2"), VERSION_CHANGED);
    assert_int_equal(record(&seen, "d", "v", "3"), VERSION_REPLACED);
    seen_versions_end_list(&seen, add_deleted, &deleted);
    assert_string_equal(buffer_text(&deleted), "b");
    seen_versions_free(&seen);
    value_sweep();
    assert_int_equal(value_count(), values);
}

TEST(an_audit_blames_only_what_the_watch_does_not_explain)
{
    /* It starts with version 1. 1, 2: listed at that version. e: the list ends. w: the watch brings
     * version 2. d: the watch deletes it. */
    static const struct {
        const char *name, *steps;
        bool known;
        size_t suspects;
    } cases[] = {
        {"agrees", "1e", true, 0},          {"lost update", "2e", true, 1},
        {"lost deletion", "e", true, 1},    {"lost addition", "2e", false, 1},
        {"late update", "2ew", true, 0},    {"late deletion", "ed", true, 0},
        {"late addition", "2ew", false, 0}, {"early update", "w1e", true, 0},
        {"early deletion", "d1e", true, 0}, {"early addition", "we", false, 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(seen_versions) seen = {0};
        if (cases[i].known)
            record(&seen, "a", "u", "1");
        seen_versions_begin_audit(&seen);
        for (const char *step = cases[i].steps; *step; step++) {
            if (*step == 'e')
                seen_versions_suspect_unlisted(&seen);
            else if (*step == 'w')
                record(&seen, "a", "u", "2");
            else if (*step == 'd')
                seen_versions_forget(&seen, NULL, ATOM("a"));
            else
                seen_versions_compare(
                    &seen, &(struct object_version){NULL, ATOM("a"), "u", atom_from_bytes(step, 1)});
        }
        if (seen.suspects.count != cases[i].suspects)
            fail_msg("%s: %zu suspects", cases[i].name, seen.suspects.count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_watch_reads_alike_wherever_it_is_cut),
        cmocka_unit_test(a_broken_event_is_malformed),
        cmocka_unit_test(only_a_whole_list_is_a_page),
        cmocka_unit_test(a_second_list_reports_only_differences),
        cmocka_unit_test(an_audit_blames_only_what_the_watch_does_not_explain),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
