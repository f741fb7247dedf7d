#include "base/value.h"
#include "codec/file.h"
#include "codec/format/json.h"
#include "codec/format/yaml.h"
#include "support/scratch.h"
#include "support/unit.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>
#include <zlib.h>

/* The tree as JSON, or the error. */
static const char *outcome(const struct doc *doc, const struct error *err)
{
    AUTO(buffer) text = {0};

    if (doc)
        json_doc(&(struct json){.out = &text}, NULL, doc);
    return atom_from(doc ? text.data : err->text);
}

static const char *parsed(const char *text)
{
    AUTO(document) document = {0};
    struct error err;

    return outcome(yaml_parse(&document, text, strlen(text), &err), &err);
}

static const char *loaded(const char *path)
{
    AUTO(document) document = {0};
    struct error err;

    return outcome(file_parse(&document, path, &err), &err);
}

TEST(yaml_means_what_it_means_to_kubectl)
{
    static const struct {
        const char *yaml, *want;
    } cases[] = {
        {"[yes, No, on, y, TRUE, 'yes', tRue]", "[true,false,true,true,true,\"yes\",\"tRue\"]"},
        {"[~, null, '', Nil]", "[null,null,\"\",\"Nil\"]"},
        {"[0x1F, 017, 0o17, 0b11, 1_000, +5, -0x10, 0]", "[31,15,15,3,1000,5,-16,0]"},
        {"[1.10, 1e3, 500m, 1Gi, 1.2.3, 0x, 1e, 1:30]",
         "[1.10,1e3,\"500m\",\"1Gi\",\"1.2.3\",\"0x\",\"1e\",\"1:30\"]"},
        {"[!!str 5, !!int '5', 2024-01-02]", "[\"5\",5,\"2024-01-02\"]"},
        {"{a: &x [1], b: *x, c: &x 2, d: *x}", "{\"a\":[1],\"b\":[1],\"c\":2,\"d\":2}"},
        {"[&m {a: 1, b: 1}, {a: 2, <<: *m, b: 2}]", "[{\"a\":1,\"b\":1},{\"a\":1,\"b\":2}]"},
        {"<<: [{a: 1}, {a: 2}]", "{\"a\":1}"},
        {"'<<': 1", "{\"<<\":1}"},
        {"---\n---\n# nothing\n---\na: 1\n...\n---\n", "{\"a\":1}"},
        {"", "null"},
        {"[\"\\ud83d\\ude00\"]", "[\"\xF0\x9F\x98\x80\"]"},
        {"a: 1\n---\nb: 2", "line 3: expected one document, found a second"},
        {"a:\n\tb: 1", "line 2: malformed YAML: found a tab where YAML needs spaces"},
        {"a: 1\nb: *c", "line 2: alias *c names no finished anchor"},
        {"a: &c [*c]", "line 1: alias *c names no finished anchor"},
        {"a:\n\xC2\xA0 b: 1", "line 2: malformed YAML: found a no-break space where YAML needs a plain one"},
        {"```yaml\na: 1", "line 1: malformed YAML: found a `, as in a Markdown fence"},
        {"<<: 1", "line 1: << merges only a map or a list of maps"},
        {"a: 1\nb: {{ .Values.b }}",
         "line 2: a key must be text; if this is a {{ template }}, render it first"},
        {"a: 1\nb: caf\xE9 au lait\n", "line 2: not text: invalid trailing UTF-8 octet"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (strcmp(parsed(cases[i].yaml), cases[i].want) != 0)
            fail_msg("%s: got %s, want %s", cases[i].yaml, parsed(cases[i].yaml), cases[i].want);
    }
}

static const char *nested(int depth, const char *inside)
{
    AUTO(buffer) text = {0};

    for (int i = 0; i < depth; i++)
        buffer_add(&text, "[");
    buffer_add(&text, inside);
    for (int i = 0; i < depth; i++)
        buffer_add(&text, "]");
    return atom_from(text.data);
}

TEST(nesting_and_aliases_are_limited)
{
    AUTO(buffer) bomb = {0};

    assert_string_equal(parsed(nested(DOC_DEPTH_LIMIT, "1")), nested(DOC_DEPTH_LIMIT, "1"));
    assert_contains(parsed(nested(DOC_DEPTH_LIMIT + 1, "1")), "nested more than");
    assert_contains(parsed(atom_format("a: &a %s\nb: %s", nested(150, "1"), nested(150, "*a"))),
                    "line 2: nested more than");
    buffer_add(&bomb, "a0: &a0 x\n");
    for (int i = 0; i < 30; i++)
        buffer_format(&bomb, "a%d: &a%d [*a%d, *a%d, *a%d]\n", i + 1, i + 1, i, i, i);
    assert_contains(parsed(bomb.data), "aliases expand to more than the limit");
}

static void add_utf16(struct buffer *out, const uint16_t *units, bool big)
{
    for (; *units; units++) {
        buffer_add_char(out, (char)(big ? *units >> 8 : *units));
        buffer_add_char(out, (char)(big ? *units : *units >> 8));
    }
}

/* The padding slides a surrogate pair, and a mark, over the edge of what is read at once. */
TEST(encodings_change_nothing)
{
    const char *want = "{\"a\":\"\xC3\xA9\xF0\x9F\x98\x80\"}";

    for (int big = 0; big <= 1; big++) {
        for (int padding = 32756; padding < 32768; padding++) {
            AUTO(buffer) bytes = {0};
            add_utf16(&bytes, u"\uFEFF", big);
            for (int i = 0; i < padding; i++)
                add_utf16(&bytes, u"\n", big);
            add_utf16(&bytes, u"\uFEFFa: \u00E9\U0001F600\r\n", big);
            if (strcmp(loaded(scratch_write_bytes("f", bytes.data, bytes.length)), want) != 0)
                fail_msg("big %d, padding %d: got %s", big, padding, loaded("f"));
        }
    }
    for (int padding = 65528; padding < 65536; padding++)
        assert_string_equal(
            loaded(scratch_write("f", atom_format("\xEF\xBB\xBF%*s\n\xEF\xBB\xBF%s", padding - 3, "", want))),
            want);
    assert_string_equal(loaded(scratch_write("f", "a: \xEF\xBC\xA1\xEF\xBB\xBF\xEF\xBC\xA2")),
                        "{\"a\":\"ＡＢ\"}");
}

TEST(utf16_that_cannot_be_read_says_why)
{
    assert_string_equal(
        loaded(scratch_write_bytes("f", "a\0:\0", 4)),
        "f: looks like UTF-16 without a byte-order mark; convert it with iconv -f UTF-16LE -t UTF-8");
    assert_contains(loaded(scratch_write_bytes("f", "\0a\0:", 4)), "iconv -f UTF-16BE");
    assert_string_equal(loaded(scratch_write_bytes("f", "\xFF\xFE\0\xD8x\0", 6)),
                        "f: the UTF-16 text is damaged");
    assert_string_equal(loaded(scratch_write_bytes("f", "\xFF\xFEx\0y", 5)),
                        "f: the UTF-16 text is cut short");
}

TEST(gzip_is_read_and_its_damage_reported)
{
    gzFile file = gzopen("f.gz", "wb");

    gzputs(file, "a: [1, 2, 3]\n");
    gzclose(file);
    assert_string_equal(loaded("f.gz"), "{\"a\":[1,2,3]}");
    assert_int_equal(truncate("f.gz", 25), 0);
    assert_string_equal(loaded("f.gz"), "f.gz: the gzip data is cut short");
}

static const char *packed(int format, int filter, const struct buffer *content)
{
    struct archive *writer = archive_write_new();
    struct archive_entry *entry = archive_entry_new();

    archive_entry_set_pathname(entry, "a.yaml");
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (int64_t)content->length);
    assert_int_equal(archive_write_set_format(writer, format), ARCHIVE_OK);
    assert_int_equal(archive_write_add_filter(writer, filter), ARCHIVE_OK);
    assert_int_equal(archive_write_open_filename(writer, "f"), ARCHIVE_OK);
    assert_int_equal(archive_write_header(writer, entry), ARCHIVE_OK);
    assert_int_equal(archive_write_data(writer, content->data, content->length), content->length);
    archive_entry_free(entry);
    archive_write_free(writer);
    return "f";
}

TEST(compression_is_undone_but_an_archive_is_no_text)
{
    static const struct {
        int format, filter;
        size_t bytes;
        const char *want;
    } cases[] = {
        {ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE, 9, "f: is an archive, where text was expected"},
        {ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_GZIP, 300000, "f: is an archive"},
        {ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, 300000, "f: is an archive"},
        {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_XZ, 9, NULL},
        {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD, 300000, NULL},
        {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_BZIP2, 300000, NULL},
    };
    unsigned seed = 1;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(buffer) content = {0};
        while (content.length < cases[i].bytes)
            buffer_add_char(&content, (char)('a' + rand_r(&seed) % 26));
        assert_contains(loaded(packed(cases[i].format, cases[i].filter, &content)),
                        cases[i].want ? cases[i].want : content.data);
        if (!cases[i].want) {
            assert_int_equal(truncate("f", (off_t)MAX(cases[i].bytes / 3, 40)), 0);
            assert_string_equal(loaded("f"), "f: the compressed data is damaged or cut short");
        }
    }
}

TEST(json_nodes_know_their_lines)
{
    static const char text[] =
        "\n{\"\": [\"\\ud83d\\ude00\\\"],\", {}, [],\n-1e3],\n\"b\":\n{\"c\": null,\n\n\"d\": true}}";
    AUTO(document) document = {0};
    const struct doc *top = yaml_parse(&document, text, strlen(text), &(struct error){0});

    assert_int_equal(top->line, 2);
    assert_int_equal(doc_get(top, "")->last->line, 3);
    assert_int_equal(doc_get(top, "b")->line, 4);
    assert_int_equal(doc_get(doc_get(top, "b"), "d")->line, 7);
}

TEST(errors_name_the_file)
{
    assert_string_equal(loaded("absent"), "absent: No such file or directory");
    assert_string_equal(loaded("."), ".: is a folder, not a file");
    assert_contains(loaded(scratch_write("f", "a: 1\nb: c: d\n")), "f:2: malformed YAML");
    assert_int_equal(truncate("f", OBJECT_LIMIT_BYTES + 1), 0);
    assert_string_equal(loaded("f"), "f: is larger than the limit of 16 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(yaml_means_what_it_means_to_kubectl),
        cmocka_unit_test(nesting_and_aliases_are_limited),
        SCRATCH_TEST(encodings_change_nothing),
        SCRATCH_TEST(utf16_that_cannot_be_read_says_why),
        SCRATCH_TEST(compression_is_undone_but_an_archive_is_no_text),
        cmocka_unit_test(json_nodes_know_their_lines),
        SCRATCH_TEST(gzip_is_read_and_its_damage_reported),
        SCRATCH_TEST(errors_name_the_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
