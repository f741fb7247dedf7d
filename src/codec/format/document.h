/* document.h: one parsed object as a tree, whatever its format was. The document owns every node of the tree,
 * and remembers the first thing found wrong with it, so that decoders need not check each step. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#define DOC_DEPTH_LIMIT 200

enum doc_type {
    DOC_NULL,
    DOC_BOOL,
    DOC_NUMBER,
    DOC_STRING,
    DOC_LIST,
    DOC_MAP,
    DOC_MESSAGE, /* protobuf bytes, whose fields are found as they are asked for */
};

struct doc {
    struct document *document;
    struct doc *parent, *next, *first, *last;
    const char *key;  /* in a map */
    const char *text; /* a scalar as it was written, with a NUL after it; a message's bytes */
    size_t length;
    uint64_t may_have; /* a filter of a map's keys or a message's numbers, since most that are asked for are
                          absent */
    uint32_t line;     /* from 1; 0 if unknown */
    uint32_t token;    /* in JSON, how many keys and values come before it */
    enum doc_type type;
    bool truth;    /* of a DOC_BOOL */
    bool was_read; /* fields.h has looked at it */
};

/* A zeroed document is empty. It must not move while it has nodes. */
struct document {
    struct arena arena;
    bool failed;
    const struct doc *failed_at;
    struct error error; /* "spec.containers[0].name: cause" */
};

void document_reset(struct document *document); /* ends its nodes and forgets its error */
void document_free(struct document *document);
uint32_t document_error_line(const struct document *document); /* 0 if unknown */

/* Adds a node as the last child of `parent`, or as a root. `key` is borrowed. */
struct doc *doc_add(struct document *document, struct doc *parent, const char *key, enum doc_type type);
void doc_append(struct doc *parent, struct doc *child); /* moves it, without mending its old siblings */
void doc_drop_overridden(struct doc *map); /* leaves only the last entry of a repeated key; takes NULL */
void doc_set_text(struct doc *doc, const char *text, size_t length); /* copies */

/* These three take NULL, and answer NULL for what is absent or of another type. The last of a repeated key
 * wins. */
struct doc *doc_get(const struct doc *map, const char *key);
const char *doc_get_text(const struct doc *map, const char *key); /* of any scalar */
struct doc *doc_first(const struct doc *doc);
size_t doc_count(const struct doc *doc);

static inline uint64_t doc_key_bit(const char *key) /* in `may_have` */
{
    return UINT64_C(1) << (key[0] ? (unsigned)(key[0] + 5 * key[1]) % 64 : 0);
}

#define DOC_EACH(child, node) for (struct doc * (child) = doc_first(node); (child); (child) = (child)->next)

/* Records an error at `doc`, or at its field `key` if that is not NULL, unless there is one already. */
PRINTF(3) void doc_fail(const struct doc *doc, const char *key, const char *format, ...);
void doc_describe_path(const struct doc *doc, struct buffer *out);
