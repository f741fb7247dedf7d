/* yaml.h: YAML text to document trees, read as kubectl reads it: YAML 1.1, with anchors and merge keys.
 * Scalars keep their text, except that integers are rewritten in decimal. */
#pragma once
#include "codec/format/document.h"

#include <sys/types.h>

/* The most text of one object. etcd stores nothing above 1.5 MiB. */
#define OBJECT_LIMIT_MIB 16
#define OBJECT_LIMIT_BYTES ((size_t)OBJECT_LIMIT_MIB << 20)
#define OBJECT_VALUE_LIMIT 1000000

/* Parses the one YAML or JSON document in `text`. Empty documents do not count, and text that has no other
 * gives a DOC_NULL. On failure it returns NULL, and `document` may hold part of a tree. The error
 * starts "line N: ". */
struct doc *yaml_parse(struct document *document, const char *text, size_t length, struct error *err);

/* The same, but on failure it sets `err` to the cause alone, and `line` to the place or 0. */
struct doc *yaml_parse_with_line(struct document *document, const char *text, size_t length, uint32_t *line,
                                 struct error *err);

/* Reads documents of any size, by handing over the items of a list one at a time. A list is a sequence at the
 * top of a document or under the key `items` there. A callback that fails sets the error itself. */
struct yaml_stream {
    ssize_t (*read)(void *context, char *into, size_t size); /* UTF-8; 0 at the end, -1 on failure */

    /* `list` is the top of the document as far as it has been read. `item` ends with the call. */
    bool (*item)(void *context, struct doc *list, struct doc *item);
    bool (*end)(void *context, struct doc *top); /* a whole document, without the items handed over */
    void *context;
    uint32_t lines_before;
    bool meant_as_json; /* the first document was, so its syntax errors say JSON */
};

/* On a failure of its own, it sets `err` to the cause alone and `line` to the place. */
bool yaml_read(const struct yaml_stream *stream, uint32_t *line, struct error *err);
