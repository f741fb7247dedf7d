/* What an API server sends: any bytes, as JSON and as protobuf, decoded as every kind. */
#include "codec/format/json.h"
#include "codec/format/protobuf.h"
#include "codec/objects/decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void decode_as_every_kind(struct doc *doc)
{
    for (enum kind kind = 0; doc && kind < KIND_COUNT; kind++) {
        const void *object = decode_or_stand_in(kind, doc, &(struct decode_options){0});

        ASSERT(object ? meta_of(object)->kind == kind : doc->document->failed);
        doc->document->failed = false;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(document) document = {0};
    struct bytes bytes = {(const char *)data, size}, message;
    struct error err;

    decode_as_every_kind(json_parse(&document, bytes.data, bytes.length, &err));
    document_reset(&document);
    decode_as_every_kind(protobuf_doc(&document, protobuf_unwrap(bytes, &message) ? message : bytes));
    value_sweep();
    return 0;
}
