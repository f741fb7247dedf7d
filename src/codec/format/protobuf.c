#include "codec/format/protobuf.h"

#include <string.h>

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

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
    *message = (struct bytes){rest.data + length, rest.length - length};
    return true;
}

bool protobuf_unwrap(struct bytes body, struct bytes *message)
{
    static const char magic[4] = "k8s";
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
