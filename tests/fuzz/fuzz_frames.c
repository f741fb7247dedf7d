/* List pages, watch streams and failure replies, as a server or something in between might send them. */
#include "codec/format/fields.h"
#include "io/http.h"
#include "kube/reply.h"
#include "kube/watch/frames.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_name(void *context, struct doc *object)
{
    (void)context;
    field_atom(field_object(object, "metadata", 1), "name", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(document) document = {0};
    AUTO(buffer) body = {0};
    struct bytes stream = {(const char *)data, size};
    struct watch_event event;
    struct page page;
    struct error err;

    if (page_read(&document, stream, read_name, NULL, &page, &err))
        ASSERT(page.resource_version);
    for (size_t left = size; watch_event_read(&document, &stream, &event, &err) == FRAME_READ;) {
        ASSERT(stream.length < left);
        left = stream.length;
        read_name(NULL, event.object);
    }

    buffer_append(&body, data, size);
    struct http_reply answer = {.status = 403, .body = buffer_text(&body), .length = size};
    struct reply reply = reply_from(&answer, OUTCOME_REFUSED, &document);
    ASSERT(*reply.message);
    reply_has_cause(&reply, "NamespaceTerminating");
    value_sweep();
    return 0;
}
