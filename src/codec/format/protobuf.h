/* protobuf.h: the protobuf wire format, and the envelope that Kubernetes puts around an object. Nothing is
 * copied: results point into the bytes that were given. */
#pragma once
#include "codec/format/document.h"

struct bytes {
    const char *data;
    size_t length;
};

struct wire_field {
    uint32_t number;
    bool has_bytes;
    uint64_t integer;
    struct bytes bytes;
    struct bytes whole; /* with its tag */
};

/* Takes the next field off the front of `message`. False at its end, and also if it is malformed, in which
 * case `message` is left with some length. */
bool wire_next(struct bytes *message, struct wire_field *field);

struct bytes wire_find(struct bytes message, uint32_t number); /* empty if it has no such field */
struct bytes bytes_from(const char *text);                     /* takes NULL */

/* Each adds a field to a message. An empty text adds none. */
void wire_add_bytes(struct buffer *message, uint32_t number, struct bytes bytes);
void wire_add_text(struct buffer *message, uint32_t number, const char *text);
void wire_add_integer(struct buffer *message, uint32_t number, int64_t integer);

/* Makes one field of those that have been added from `start` on. */
void wire_nest(struct buffer *message, size_t start, uint32_t number);
void protobuf_wrap(struct buffer *message, const char *api_version, const char *kind); /* in its envelope */

/* Finds the message inside "k8s\0{typeMeta, raw}". False if `body` is anything else. */
bool protobuf_unwrap(struct bytes body, struct bytes *message);

/* A root for fields.h to read. `message` must outlive it. */
struct doc *protobuf_doc(struct document *document, struct bytes message);
