#include "codec/input/stream.h"

#include "codec/format/format.h"
#include "codec/input/forerunner.h"
#include "codec/input/lookahead.h"
#include "codec/input/scan.h"

enum { END = -1, FAILED = -2 };

struct splitter {
    struct text *text;
    struct objects *objects;
    struct document top, item;
    struct forerunner forerunner;
    struct doc *list;      /* whose items it has */
    struct buffer members; /* the text of the top object, without its items */
    bool choosing;         /* no parser has the document yet, so its line is kept from the start */
    bool unreadable;       /* the file has failed, and must not be read again */
};

static bool more(struct splitter *splitter)
{
    struct text *text = splitter->text;

    if (!splitter->choosing || text->at - text->kept > LOOKAHEAD_BYTES)
        text->kept = text->at;
    size_t unread = text->window.length - text->at;
    splitter->unreadable = splitter->unreadable || !text_more(text, splitter->objects->err);
    if (splitter->unreadable)
        return false;
    tally_add_bytes(splitter->objects->tally, text->window.length - text->at - unread);
    return true;
}

/* The character this far ahead, or END or FAILED. */
static int peek(struct splitter *splitter, size_t ahead)
{
    const struct text *text = splitter->text;

    while (text->at + ahead >= text->window.length) {
        if (text->ended && !splitter->unreadable)
            return END;
        if (!more(splitter))
            return FAILED;
    }
    return (unsigned char)text->window.data[text->at + ahead];
}

static bool is_space(int c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static int peek_token(struct splitter *splitter)
{
    int c;

    while (is_space(c = peek(splitter, 0)))
        splitter->text->at++;
    return c;
}

static bool fail_here(struct splitter *splitter)
{
    splitter->objects->line = text_line(splitter->text, splitter->text->at);
    return false;
}

static bool fail_syntax(struct splitter *splitter, int found, const char *expected)
{
    if (found == FAILED)
        return false;
    if (found == END)
        error_set(splitter->objects->err, "malformed JSON: the text is cut short");
    else
        error_set(splitter->objects->err, "malformed JSON: expected %s", expected);
    return fail_here(splitter);
}

static bool fail_size(struct splitter *splitter)
{
    error_set(splitter->objects->err, "an object is larger than the limit of %d MiB", OBJECT_LIMIT_MIB);
    return fail_here(splitter);
}

/* Brings the whole of the next value into the window, starting at text->at. */
static bool find_value(struct splitter *splitter, size_t *length)
{
    const struct text *text = splitter->text;
    struct scan scan = {0};
    int first = peek_token(splitter);

    if (first < 0)
        return fail_syntax(splitter, first, "a value");
    while (!scan_value(&scan, text->window.data + text->at, text->window.length - text->at)) {
        if (scan.depth > DOC_DEPTH_LIMIT || scan.length > OBJECT_LIMIT_BYTES)
            break;
        if (text->ended)
            return fail_syntax(splitter, END, NULL);
        if (!more(splitter))
            return false;
    }
    *length = scan.length;
    if (scan.depth > DOC_DEPTH_LIMIT) {
        error_set(splitter->objects->err, "nested more than %d levels deep", DOC_DEPTH_LIMIT);
        return fail_here(splitter);
    }
    if (scan.length > OBJECT_LIMIT_BYTES)
        return fail_size(splitter);
    return scan.length > 0 || fail_syntax(splitter, first, "a value");
}

/* Counts commas, which is near enough. */
static bool has_too_many_values(const char *text, size_t length)
{
    size_t commas = 0;

    for (size_t i = 0; length > OBJECT_VALUE_LIMIT && i < length; i++)
        commas += text[i] == ',';
    return commas > OBJECT_VALUE_LIMIT;
}

static struct doc *parse(struct splitter *splitter, struct document *document, struct excerpt value)
{
    struct objects *objects = splitter->objects;
    struct doc *doc = NULL;

    document_reset(document);
    if (has_too_many_values(value.text, value.length))
        error_set(objects->err, "an object has more than the limit of %d values", OBJECT_VALUE_LIMIT);
    else
        doc = json_parse(document, value.text, value.length, objects->err);
    *(doc ? &doc->line : &objects->line) = value.line;
    return doc;
}

/* Lines within an object are worked out only when one of its fields is bad. */
static bool fail_at_field(struct splitter *splitter, struct doc *top, struct excerpt value)
{
    if (top->document->failed) {
        json_set_lines(top, value.text, value.length, value.line);
        splitter->objects->line = document_error_line(top->document);
    }
    return false;
}

/* After a member or an item. Returns 1 if another follows, 0 after the closing bracket, or -1 on failure. */
static int next_in(struct splitter *splitter, char closing)
{
    int c = peek_token(splitter);

    if (c != ',' && c != closing) {
        fail_syntax(splitter, c, closing == ']' ? "',' or ']'" : "',' or '}'");
        return -1;
    }
    splitter->text->at++;
    return c == ',';
}

/* At an opening bracket. Returns as next_in does. */
static int first_in(struct splitter *splitter, char closing)
{
    splitter->text->at++;
    int c = peek_token(splitter);
    splitter->text->at += c == closing;
    return c == FAILED ? -1 : c != closing;
}

static bool take_item(void *context, struct doc *item, struct excerpt source)
{
    struct splitter *splitter = context;

    if (!item && !(item = parse(splitter, &splitter->item, source)))
        return false;
    return objects_item(splitter->objects, splitter->list, item) || fail_at_field(splitter, item, source);
}

static bool read_item(struct splitter *splitter)
{
    struct text *text = splitter->text;
    struct excerpt value = {0};

    if (!find_value(splitter, &value.length))
        return false;
    value.text = text->window.data + text->at;
    value.line = text_line(text, text->at);
    text->at += value.length;
    if (value.length <= FORERUNNER_MOST_BYTES)
        return forerunner_add(&splitter->forerunner, value);
    return forerunner_flush(&splitter->forerunner) && take_item(splitter, NULL, value);
}

static bool read_items(struct splitter *splitter, struct doc *list)
{
    int next = first_in(splitter, ']');

    splitter->list = list;
    while (next > 0 && read_item(splitter))
        next = next_in(splitter, ']');
    return forerunner_flush(&splitter->forerunner) && next == 0; /* the first fault in the file is reported */
}

static bool keep_value(struct splitter *splitter, const char *after)
{
    struct text *text = splitter->text;
    size_t length;

    if (!find_value(splitter, &length))
        return false;
    buffer_append(&splitter->members, text->window.data + text->at, length);
    buffer_add(&splitter->members, after);
    text->at += length;
    return splitter->members.length <= OBJECT_LIMIT_BYTES || fail_size(splitter);
}

/* Keeps members on the lines that they had in the file. */
static int keep_newlines(struct splitter *splitter)
{
    int c;

    for (; is_space(c = peek(splitter, 0)); splitter->text->at++) {
        if (c == '\n' && splitter->members.length < OBJECT_LIMIT_BYTES)
            buffer_add_char(&splitter->members, '\n');
    }
    return c;
}

static struct doc *parse_members(struct splitter *splitter, uint32_t line)
{
    struct buffer *members = &splitter->members;

    buffer_add_char(members, '}');
    return parse(splitter, &splitter->top, (struct excerpt){members->data, members->length, line});
}

static bool read_member(struct splitter *splitter, uint32_t line, bool *had_items)
{
    struct buffer *members = &splitter->members;
    int c = keep_newlines(splitter);
    size_t key_at = members->length;

    if (c != '"')
        return fail_syntax(splitter, c, "a key in quotes");
    if (!keep_value(splitter, ":"))
        return false;
    if ((c = peek_token(splitter)) != ':')
        return fail_syntax(splitter, c, "':'");
    splitter->text->at++;
    if ((c = peek_token(splitter)) == FAILED)
        return false;
    if (c != '[' || *had_items || strcmp(members->data + key_at, "\"items\":") != 0)
        return keep_value(splitter, "");
    *had_items = true;
    buffer_add(members, "[]");
    struct doc *list = parse_members(splitter, line);
    buffer_set_length(members, members->length - 1); /* opens the object again */
    return list && read_items(splitter, list);
}

static bool read_object(struct splitter *splitter, uint32_t line)
{
    struct buffer *members = &splitter->members;
    bool had_items = false;
    int next = 1;

    members->length = 0;
    buffer_add_char(members, '{');
    splitter->text->at++;
    if (keep_newlines(splitter) == '}')
        next = next_in(splitter, '}');
    while (next > 0) {
        if (!read_member(splitter, line, &had_items))
            return false;
        next = next_in(splitter, '}');
        buffer_add(members, next > 0 ? "," : "");
    }
    struct doc *top = next == 0 ? parse_members(splitter, line) : NULL;
    if (!top)
        return false;
    return objects_end(splitter->objects, top) ||
           (!had_items &&
            fail_at_field(splitter, top, (struct excerpt){members->data, members->length, line}));
}

static bool read_json(struct splitter *splitter, int first)
{
    uint32_t line = text_line(splitter->text, splitter->text->at);

    if (first == '{')
        return read_object(splitter, line);
    struct doc *list = parse(splitter, &splitter->top, (struct excerpt){"[]", 2, line});
    return read_items(splitter, list) && objects_end(splitter->objects, list);
}

static bool at_separator(struct splitter *splitter)
{
    return splitter->text->at == splitter->text->kept && peek(splitter, 1) == '-' &&
           peek(splitter, 2) == '-' && is_space(peek(splitter, 3));
}

/* Skips blank lines, comments and `---`. Returns the first character of a document, with text->kept at the
 * start of its line, since indentation matters to YAML. */
static int find_document(struct splitter *splitter)
{
    struct text *text = splitter->text;
    bool in_comment = false;

    text->kept = text->at;
    for (int c;; text->at++) {
        c = peek(splitter, 0);
        in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
        if (c == '\n') {
            text->kept = text->at + 1;
        } else if (c == '-' && !in_comment && at_separator(splitter)) {
            text->at += 2;
        } else if (c < 0 || (!in_comment && !is_space(c))) {
            return c;
        }
    }
}

static ssize_t feed_yaml(void *context, char *into, size_t size)
{
    struct splitter *splitter = context;
    struct text *text = splitter->text;

    if (peek(splitter, 0) == FAILED)
        return -1;
    size_t length = MIN(size, text->window.length - text->at);
    memcpy(into, text->window.data + text->at, length);
    text->at += length;
    return (ssize_t)length;
}

static bool yaml_item(void *context, struct doc *list, struct doc *item)
{
    return objects_item(((struct splitter *)context)->objects, list, item);
}

static bool yaml_end(void *context, struct doc *top)
{
    return objects_end(((struct splitter *)context)->objects, top);
}

static bool read_yaml(struct splitter *splitter)
{
    struct objects *objects = splitter->objects;
    struct text *text = splitter->text;
    const char *start = text->window.data + text->at;
    const struct yaml_stream stream = {
        .read = feed_yaml,
        .item = yaml_item,
        .end = yaml_end,
        .context = splitter,
        .lines_before = text_line(text, text->kept) - 1,
        .meant_as_json = *start == '{' && start[1 + strspn(start + 1, " \t\r\n")] == '"',
    };
    uint32_t line;

    text->at = text->kept;
    if (yaml_read(&stream, &line, objects->err))
        return true;
    objects->line = line ? line : objects->line;
    return false;
}

/* At an opening bracket. It only looks ahead, so no object is delivered before the parser is chosen. */
static bool is_json(struct splitter *splitter)
{
    const struct text *text = splitter->text;
    struct scan scan = {0};

    while (!scan_value(&scan, text->window.data + text->at, text->window.length - text->at) &&
           scan.length < LOOKAHEAD_BYTES) {
        if (text->ended || !more(splitter))
            return false;
    }
    return lookahead_is_json(text->window.data + text->at, scan.length);
}

static bool read_documents(struct splitter *splitter)
{
    for (;;) {
        splitter->choosing = true;
        int first = find_document(splitter);
        bool json = (first == '{' || first == '[') && is_json(splitter);
        splitter->choosing = false;

        if (first == END || splitter->unreadable)
            return !splitter->unreadable;
        if (!json)
            return read_yaml(splitter);
        if (!read_json(splitter, first))
            return false;
    }
}

bool stream_read(struct text *text, struct objects *objects)
{
    struct splitter splitter = {
        .text = text, .objects = objects, .forerunner = {.take = take_item, .context = &splitter}};
    bool ok = read_documents(&splitter);

    forerunner_free(&splitter.forerunner);
    document_free(&splitter.top);
    document_free(&splitter.item);
    buffer_free(&splitter.members);
    return ok;
}
