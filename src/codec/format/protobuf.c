#include "codec/format/protobuf.h"

#include <string.h>

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

static const char magic[4] = "k8s";

static bool take_varint(struct bytes *rest, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 64 && rest->length > 0; shift += 7) {
        unsigned char byte = (unsigned char)*rest->data++;
        rest->length--;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

bool wire_next(struct bytes *message, struct wire_field *field)
{
    struct bytes rest = *message;
    uint64_t tag, length = 0;

    if (!take_varint(&rest, &tag) || tag > UINT32_MAX)
        return false;
    *field = (struct wire_field){.number = (uint32_t)(tag >> 3), .has_bytes = (tag & 7) == WIRE_BYTES};
    switch (tag & 7) {
    case WIRE_VARINT:
    case WIRE_BYTES:
        if (!take_varint(&rest, field->has_bytes ? &length : &field->integer))
            return false;
        break;
    case WIRE_FIXED64:
        length = 8;
        break;
    case WIRE_FIXED32:
        length = 4;
        break;
    default:
        return false;
    }
    if (length > rest.length)
        return false;
    field->bytes = (struct bytes){rest.data, length};
    field->whole = (struct bytes){message->data, (size_t)(rest.data - message->data) + length};
    *message = (struct bytes){rest.data + length, rest.length - length};
    return true;
}

struct bytes wire_find(struct bytes message, uint32_t number)
{
    struct bytes found = bytes_from(NULL);
    struct wire_field field;

    while (wire_next(&message, &field))
        found = field.number == number ? field.bytes : found;
    return found;
}

struct bytes bytes_from(const char *text)
{
    return text ? (struct bytes){text, strlen(text)} : (struct bytes){"", 0};
}

static void add_varint(struct buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_add_char(out, (char)(number | 0x80));
    buffer_add_char(out, (char)number);
}

void wire_add_bytes(struct buffer *message, uint32_t number, struct bytes bytes)
{
    add_varint(message, number << 3 | WIRE_BYTES);
    add_varint(message, bytes.length);
    buffer_append(message, bytes.data, bytes.length);
}

void wire_add_text(struct buffer *message, uint32_t number, const char *text)
{
    if (text && *text)
        wire_add_bytes(message, number, bytes_from(text));
}

void wire_add_integer(struct buffer *message, uint32_t number, int64_t integer)
{
    add_varint(message, number << 3 | WIRE_VARINT);
    add_varint(message, (uint64_t)integer);
}

void wire_nest(struct buffer *message, size_t start, uint32_t number)
{
    AUTO(buffer) inner = {0};

    buffer_append(&inner, buffer_text(message) + start, message->length - start);
    message->length = start;
    wire_add_bytes(message, number, (struct bytes){buffer_text(&inner), inner.length});
}

void protobuf_wrap(struct buffer *message, const char *api_version, const char *kind)
{
    AUTO(buffer) inner = *message;

    *message = (struct buffer){0};
    buffer_append(message, magic, sizeof magic);
    wire_add_text(message, 1, api_version);
    wire_add_text(message, 2, kind);
    wire_nest(message, sizeof magic, 1);
    wire_add_bytes(message, 2, (struct bytes){buffer_text(&inner), inner.length});
}

bool protobuf_unwrap(struct bytes body, struct bytes *message)
{
    struct wire_field field;
    bool found = false;

    if (body.length < sizeof magic || memcmp(body.data, magic, sizeof magic) != 0)
        return false;
    body = (struct bytes){body.data + sizeof magic, body.length - sizeof magic};
    while (wire_next(&body, &field)) {
        if (field.number == 2 && field.has_bytes) {
            *message = field.bytes;
            found = true;
        }
    }
    return found && body.length == 0;
}

struct doc *protobuf_doc(struct document *document, struct bytes message)
{
    struct doc *doc = doc_add(document, NULL, NULL, DOC_MESSAGE);

    doc->text = message.data;
    doc->length = message.length;
    return doc;
}
