#include "codec/format/document.h"

#include "base/map.h"
#include "base/value.h"

void document_reset(struct document *document)
{
    arena_reset(&document->arena);
    document->failed = false;
    document->failed_at = NULL;
}

void document_free(struct document *document)
{
    arena_free(&document->arena);
}

uint32_t document_error_line(const struct document *document)
{
    return document->failed_at ? document->failed_at->line : 0;
}

void doc_append(struct doc *parent, struct doc *child)
{
    child->parent = parent;
    child->next = NULL;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    if (parent->type == DOC_MAP && child->key)
        parent->may_have |= doc_key_bit(child->key);
}

struct doc *doc_add(struct document *document, struct doc *parent, const char *key, enum doc_type type)
{
    struct doc *doc = arena_alloc(&document->arena, sizeof *doc);

    *doc = (struct doc){.document = document, .key = key, .text = "", .type = type};
    if (parent)
        doc_append(parent, doc);
    return doc;
}

void doc_drop_overridden(struct doc *map)
{
    if (!map ||
        doc_count(map) == (size_t)__builtin_popcountll(map->may_have)) /* each key has a bit of its own */
        return;

    AUTO(map) last = {0};
    struct doc *entry = map->first;
    DOC_EACH (child, map)
        map_put(&last, atom_from(child->key), NULL, child);
    map->first = map->last = NULL;
    for (struct doc *next; entry; entry = next) {
        next = entry->next;
        if (map_get(&last, atom_from(entry->key), NULL) == entry)
            doc_append(map, entry);
    }
}

void doc_set_text(struct doc *doc, const char *text, size_t length)
{
    doc->text = arena_copy(&doc->document->arena, text, length);
    doc->length = length;
}

struct doc *doc_first(const struct doc *doc)
{
    return doc && (doc->type == DOC_LIST || doc->type == DOC_MAP) ? doc->first : NULL;
}

size_t doc_count(const struct doc *doc)
{
    size_t count = 0;

    DOC_EACH (child, doc)
        count++;
    return count;
}

struct doc *doc_get(const struct doc *map, const char *key)
{
    struct doc *found = NULL;

    if (!map || map->type != DOC_MAP || !(map->may_have & doc_key_bit(key)))
        return NULL;
    DOC_EACH (child, map) {
        if (child->key[0] == key[0] && strcmp(child->key, key) == 0)
            found = child;
    }
    return found;
}

const char *doc_get_text(const struct doc *map, const char *key)
{
    const struct doc *doc = doc_get(map, key);

    return doc && (doc->type == DOC_STRING || doc->type == DOC_NUMBER || doc->type == DOC_BOOL) ? doc->text
                                                                                                : NULL;
}

void doc_describe_path(const struct doc *doc, struct buffer *out)
{
    if (!doc->parent)
        return;
    size_t start = out->length, index = 0;
    doc_describe_path(doc->parent, out);
    if (doc->parent->type == DOC_LIST) {
        for (const struct doc *sibling = doc->parent->first; sibling && sibling != doc;
             sibling = sibling->next)
            index++;
        buffer_format(out, "[%zu]", index);
    } else if (doc->key) {
        buffer_format(out, "%s%.200s", out->length > start ? "." : "", doc->key);
    }
}

void doc_fail(const struct doc *doc, const char *key, const char *format, ...)
{
    struct document *document = doc->document;
    AUTO(buffer) text = {0};
    va_list args;

    if (document->failed)
        return;
    doc_describe_path(doc, &text);
    if (key) {
        buffer_separate(&text, ".");
        buffer_add(&text, key);
    }
    buffer_separate(&text, ": ");
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);

    const struct doc *field = key ? doc_get(doc, key) : NULL;
    document->failed = true;
    document->failed_at = field ? field : doc;
    error_set(&document->error, "%s", buffer_text(&text));
}
