#include "codec/format/yaml.h"

#include "base/map.h"
#include "base/value.h"
#include "codec/format/json.h"
#include "codec/format/yaml_scalar.h"

#include <yaml.h>

enum {
    ANCHORED_VALUE_LIMIT = 2000000, /* kept for the length of a document */
    ALIASED_VALUES_PER_BYTE = 10,   /* beyond OBJECT_VALUE_LIMIT, over the whole input */
};

struct reader {
    const struct yaml_stream *stream;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    struct document anchored;
    struct map anchors; /* retained name -> a tree in `anchored` */
    size_t bytes, object_bytes, object_values, anchored_values, aliased_values;
    bool read_failed;
    const char *language; /* that the document was meant to be in */
    uint32_t *error_line;
    struct error *err;
};

static uint32_t line_at(const struct reader *reader, yaml_mark_t mark)
{
    return reader->stream->lines_before + (uint32_t)mark.line + 1;
}

#define FAIL_AT(reader, line, ...) (*(reader)->error_line = (line), error_set((reader)->err, __VA_ARGS__))
#define FAIL(reader, ...) FAIL_AT(reader, line_at(reader, (reader)->event.start_mark), __VA_ARGS__)

static int read_more(void *context, unsigned char *into, size_t size, size_t *length)
{
    struct reader *reader = context;
    ssize_t got = -1;

    if (reader->object_bytes > OBJECT_LIMIT_BYTES)
        FAIL(reader, "an object is larger than the limit of %d MiB", OBJECT_LIMIT_MIB);
    else
        got = reader->stream->read(reader->stream->context, (char *)into, size);
    reader->read_failed = got < 0;
    *length = (size_t)MAX(got, 0);
    reader->bytes += *length;
    reader->object_bytes += *length;
    return got >= 0;
}

static bool fail_parse(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";

    if (parser->error == YAML_READER_ERROR) { /* decoding runs ahead of the mark */
        uint32_t line = line_at(reader, parser->mark);
        for (const yaml_char_t *at = parser->buffer.pointer; at < parser->buffer.last; at++)
            line += *at == '\n';
        return FAIL_AT(reader, line, "not text: %s", problem);
    }
    uint32_t line = line_at(reader, parser->problem_mark), start = line_at(reader, parser->context_mark);
    if (parser->buffer.pointer && *parser->buffer.pointer == '\t')
        problem = "found a tab where YAML needs spaces";
    if (parser->buffer.pointer && *parser->buffer.pointer == '`')
        problem = "found a `, as in a Markdown fence";
    if (parser->context && start != line)
        return FAIL_AT(reader, line, "malformed %s: %s (%s from line %u)", reader->language, problem,
                       parser->context, start);
    return FAIL_AT(reader, line, "malformed %s: %s", reader->language, problem);
}

/* Text copied from a web page may be indented with no-break spaces, which YAML takes for part of a key. */
static bool has_false_space(const yaml_event_t *event)
{
    if (event->type != YAML_SCALAR_EVENT || event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return false;
    const char *text = (const char *)event->data.scalar.value, *space = strstr(text, "\xC2\xA0");
    return space && (space == text || space[-1] == ':');
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return !has_false_space(&reader->event) ||
               FAIL(reader, "malformed %s: found a no-break space where YAML needs a plain one",
                    reader->language);
    if (reader->read_failed && *reader->error_line)
        *reader->error_line = line_at(reader, reader->parser.mark);
    return !reader->read_failed && fail_parse(reader);
}

/* Copies a tree and adds its size to `values`. Long text counts as several values, so that it is bounded too.
 */
static struct doc *copy_tree(const struct doc *from, struct document *document, struct doc *parent,
                             const char *key, size_t *values)
{
    struct doc *doc = doc_add(document, parent, key, from->type);

    doc_set_text(doc, from->text, from->length);
    doc->line = from->line;
    doc->truth = from->truth;
    *values += 1 + from->length / sizeof *doc;
    DOC_EACH (child, from) {
        size_t length = child->key ? strlen(child->key) : 0;
        *values += length / sizeof *doc;
        copy_tree(child, document, doc, child->key ? arena_copy(&document->arena, child->key, length) : NULL,
                  values);
    }
    return doc;
}

static int height_of(const struct doc *doc)
{
    int height = 0;

    DOC_EACH (child, doc) {
        int below = 1 + height_of(child);
        height = MAX(height, below);
    }
    return height;
}

static bool define_anchor(struct reader *reader, const char *name, const struct doc *doc)
{
    atom key = atom_from(name);
    void **slot = map_slot(&reader->anchors, key, NULL);

    if (!*slot)
        value_retain(key);
    *slot = copy_tree(doc, &reader->anchored, NULL, NULL, &reader->anchored_values);
    return reader->anchored_values <= ANCHORED_VALUE_LIMIT ||
           FAIL(reader, "anchors hold more than the limit of %d values", ANCHORED_VALUE_LIMIT);
}

static void forget_anchors(struct reader *reader)
{
    MAP_EACH (entry, reader->anchors)
        value_release(entry->first);
    map_free(&reader->anchors);
    document_reset(&reader->anchored);
    reader->anchored_values = 0;
}

/* Where the next node goes. */
struct place {
    struct document *document;
    struct doc *parent;
    const char *key;
    int depth;
};

static struct doc *expand_alias(struct reader *reader, struct place place)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct doc *anchored = map_get(&reader->anchors, atom_from(name), NULL);
    size_t values = 0;

    if (!anchored) {
        FAIL(reader, "alias *%.60s names no finished anchor", name);
        return NULL;
    }
    if (place.depth + height_of(anchored) > DOC_DEPTH_LIMIT) {
        FAIL(reader, "nested more than %d levels deep", DOC_DEPTH_LIMIT);
        return NULL;
    }
    struct doc *doc = copy_tree(anchored, place.document, place.parent, place.key, &values);
    reader->object_values += values;
    reader->aliased_values += values;
    if (reader->object_values > OBJECT_VALUE_LIMIT ||
        reader->aliased_values > OBJECT_VALUE_LIMIT + reader->bytes * ALIASED_VALUES_PER_BYTE) {
        FAIL(reader, "aliases expand to more than the limit of %d values", OBJECT_VALUE_LIMIT);
        return NULL;
    }
    return doc;
}

/* Moves the entries of `from` to the end of `map`. Of a list of maps, the first has the last word. */
static bool merge(struct reader *reader, struct doc *map, struct doc *from)
{
    AUTO(pointers) maps = {0};

    if (from->type != DOC_LIST)
        pointers_add(&maps, from);
    DOC_EACH (item, from->type == DOC_LIST ? from : NULL)
        pointers_add(&maps, item);
    while (maps.count > 0) {
        const struct doc *source = maps.items[--maps.count];
        if (source->type != DOC_MAP)
            return FAIL_AT(reader, source->line, "<< merges only a map or a list of maps");
        for (struct doc *child = source->first, *next; child; child = next) {
            next = child->next;
            doc_append(map, child);
        }
    }
    return true;
}

static struct doc *read_node(struct reader *reader, struct place place);

static bool hand_over_items(struct reader *reader, struct doc *top)
{
    AUTO(document) document = {0};
    const size_t bytes = reader->object_bytes, values = reader->object_values;

    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        document_reset(&document);
        struct doc *item = read_node(reader, (struct place){.document = &document, .depth = 2});
        if (!item || !reader->stream->item(reader->stream->context, top, item))
            return false;
        reader->object_bytes = bytes;
        reader->object_values = values;
    }
    return false;
}

static bool read_sequence(struct reader *reader, struct doc *list, struct place place)
{
    bool is_items = place.depth == 1 && place.parent && place.key && strcmp(place.key, "items") == 0;

    if (reader->stream->item && !reader->event.data.sequence_start.anchor && (place.depth == 0 || is_items))
        return hand_over_items(reader, is_items ? place.parent : list);
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!read_node(reader, (struct place){list->document, list, NULL, place.depth + 1}))
            return false;
    }
    return false;
}

static const char *read_key(struct reader *reader, struct document *document, int depth)
{
    const yaml_event_t *event = &reader->event;
    uint32_t line = line_at(reader, event->start_mark);

    if (event->type == YAML_SCALAR_EVENT && !event->data.scalar.anchor)
        return arena_copy(&document->arena, (const char *)event->data.scalar.value,
                          event->data.scalar.length);
    const struct doc *key = read_node(reader, (struct place){.document = document, .depth = depth});
    if (key && (key->type == DOC_MAP || key->type == DOC_LIST)) {
        FAIL_AT(reader, line, "a key must be text; if this is a {{ template }}, render it first");
        return NULL;
    }
    return key ? key->text : NULL;
}

static bool read_mapping(struct reader *reader, struct doc *map, int depth)
{
    const yaml_event_t *event = &reader->event;
    bool merged = false;

    while (advance(reader)) {
        if (event->type == YAML_MAPPING_END_EVENT) {
            if (merged) /* the last entry for a key wins, merged or not, as it does in kubectl */
                doc_drop_overridden(map);
            return true;
        }
        bool plain = event->type == YAML_SCALAR_EVENT && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
        uint32_t line = line_at(reader, event->start_mark);
        const char *key = read_key(reader, map->document, depth + 1);
        if (!key || !advance(reader))
            return false;
        bool merges = plain && strcmp(key, "<<") == 0;
        struct doc *value =
            read_node(reader, (struct place){map->document, merges ? NULL : map, key, depth + 1});
        if (!value)
            return false;
        value->line = line;
        if (merges && !merge(reader, map, value))
            return false;
        merged |= merges;
    }
    return false;
}

static void read_scalar(const yaml_event_t *event, struct doc *doc)
{
    const char *tag = (const char *)event->data.scalar.tag;

    doc->type = DOC_STRING;
    doc_set_text(doc, (const char *)event->data.scalar.value, event->data.scalar.length);
    if (tag ? strcmp(tag, YAML_INT_TAG) == 0 || strcmp(tag, YAML_FLOAT_TAG) == 0 ||
                  strcmp(tag, YAML_BOOL_TAG) == 0 || strcmp(tag, YAML_NULL_TAG) == 0
            : event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
        yaml_resolve_scalar(doc);
}

static const char *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    return (const char *)(event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                                  : event->data.sequence_start.anchor);
}

/* Reads the node that the current event starts, and stops on its last event. */
static struct doc *read_node(struct reader *reader, struct place place)
{
    const yaml_event_t *event = &reader->event;
    bool ok = true;

    if (event->type == YAML_ALIAS_EVENT)
        return expand_alias(reader, place);
    const char *anchor = anchor_of(event);
    anchor = anchor ? arena_copy(&place.document->arena, anchor, strlen(anchor)) : NULL;
    struct doc *doc = doc_add(place.document, place.parent, place.parent ? place.key : NULL,
                              event->type == YAML_MAPPING_START_EVENT ? DOC_MAP : DOC_LIST);
    doc->line = line_at(reader, event->start_mark);

    if (place.depth > DOC_DEPTH_LIMIT)
        ok = FAIL(reader, "nested more than %d levels deep", DOC_DEPTH_LIMIT);
    else if (++reader->object_values > OBJECT_VALUE_LIMIT)
        ok = FAIL(reader, "an object has more than the limit of %d values", OBJECT_VALUE_LIMIT);
    else if (event->type == YAML_SCALAR_EVENT)
        read_scalar(event, doc);
    else if (event->type == YAML_MAPPING_START_EVENT)
        ok = read_mapping(reader, doc, place.depth);
    else
        ok = read_sequence(reader, doc, place);
    /* Nothing can refer to the top of a document. */
    return ok && (!anchor || place.depth == 0 || define_anchor(reader, anchor, doc)) ? doc : NULL;
}

/* Each document is built in `kept`, or if that is NULL lasts only until the stream has seen its end. */
static bool read_documents(const struct yaml_stream *stream, struct document *kept, uint32_t *line,
                           struct error *err)
{
    struct reader reader = {.stream = stream,
                            .language = stream->meant_as_json ? "JSON" : "YAML",
                            .error_line = line,
                            .err = err};
    AUTO(document) passing = {0};
    bool ok;

    *line = 0;
    ASSERT(yaml_parser_initialize(&reader.parser));
    yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input(&reader.parser, read_more, &reader);
    while ((ok = advance(&reader)) && reader.event.type != YAML_STREAM_END_EVENT) {
        if (reader.event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct place place = {.document = kept ? kept : &passing};
        struct doc *top = advance(&reader) ? read_node(&reader, place) : NULL;
        ok = top && stream->end(stream->context, top);
        if (!ok)
            break;
        document_reset(&passing);
        forget_anchors(&reader);
        reader.object_bytes = reader.object_values = 0;
        reader.language = "YAML";
    }
    forget_anchors(&reader);
    document_free(&reader.anchored);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return ok;
}

bool yaml_read(const struct yaml_stream *stream, uint32_t *line, struct error *err)
{
    return read_documents(stream, NULL, line, err);
}

struct single {
    const char *text;
    size_t length;
    struct doc *top;
    uint32_t *line;
    struct error *err;
};

static ssize_t single_read(void *context, char *into, size_t size)
{
    struct single *single = context;
    size_t length = MIN(size, single->length);

    memcpy(into, single->text, length);
    single->text += length;
    single->length -= length;
    return (ssize_t)length;
}

static bool single_end(void *context, struct doc *top)
{
    struct single *single = context;

    if (top->type == DOC_NULL)
        return true;
    if (single->top) {
        *single->line = top->line;
        return error_set(single->err, "expected one document, found a second");
    }
    single->top = top;
    return true;
}

struct doc *yaml_parse_with_line(struct document *document, const char *text, size_t length, uint32_t *line,
                                 struct error *err)
{
    struct single single = {.text = length > 0 ? text : "", .length = length, .line = line, .err = err};
    const struct yaml_stream stream = {.read = single_read, .end = single_end, .context = &single};

    /* libyaml refuses some JSON, such as surrogate pairs. */
    if (length <= OBJECT_LIMIT_BYTES && json_is_valid(text, length)) {
        struct doc *top = json_parse(document, text, length, err);
        ASSERT(top);
        json_set_lines(top, text, length, 1);
        return top;
    }
    if (!read_documents(&stream, document, line, err))
        return NULL;
    return single.top ? single.top : doc_add(document, NULL, NULL, DOC_NULL);
}

struct doc *yaml_parse(struct document *document, const char *text, size_t length, struct error *err)
{
    uint32_t line;
    struct doc *top = yaml_parse_with_line(document, text, length, &line, err);

    if (!top && line)
        error_wrap(err, "line %u", line);
    return top;
}
