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
};

/* Takes the next field off the front of `message`. False at its end, and also if it is malformed, in which
 * case `message` is left with some length. */
bool wire_next(struct bytes *message, struct wire_field *field);

/* Finds the message inside "k8s\0{typeMeta, raw}". False if `body` is anything else. */
bool protobuf_unwrap(struct bytes body, struct bytes *message);

/* A root for fields.h to read. `message` must outlive it. */
struct doc *protobuf_doc(struct document *document, struct bytes message);
