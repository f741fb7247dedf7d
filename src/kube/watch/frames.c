#include "kube/watch/frames.h"

#include "base/work.h"
#include "codec/format/format.h"

static bool read_list_meta(struct doc *list, struct page *page, struct error *err)
{
    struct doc *meta = field_object(list, "metadata", 1);

    *page = (struct page){field_atom(meta, "resourceVersion", 2), field_atom(meta, "continue", 3)};
    if (list->document->failed)
        return error_set(err, "%s", list->document->error.text);

    /* Taking some other reply for an empty list would report every object as deleted. */
    return page->resource_version || error_set(err, "the reply is not a list");
}

bool page_read(struct document *document, struct bytes body, object_callback *item, void *context,
               struct page *page, struct error *err)
{
    struct bytes message;

    document_reset(document);

    struct doc *list = protobuf_unwrap(body, &message) ? protobuf_doc(document, message)
                                                       : json_parse(document, body.data, body.length, err);
    struct doc *items = field_objects(list, "items", 2);
    if (!list || !read_list_meta(list, page, err))
        return false;

    struct arena_mark mark = arena_mark(&document->arena);
    DOC_EACH (object, items) {
        object->parent = NULL; /* so that an error names a field of the object, not of the list */
        item(context, object);
        work_tick();
        arena_rewind(&document->arena, mark);
        document->failed = false;
    }
    return true;
}

static bool read_type(struct doc *frame, struct watch_event *event, struct error *err)
{
    event->type =
        field_choice(frame, "type", 1, CHOICES("ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"), -1);
    if (frame->document->failed)
        return error_set(err, "%s", frame->document->error.text);
    if (!event->object)
        return error_set(err, "an event has no object");
    event->object->parent = NULL;
    return true;
}

static bool read_json_event(struct document *document, struct bytes line, struct watch_event *event,
                            struct error *err)
{
    struct doc *frame = json_parse(document, line.data, line.length, err);

    event->object = field_object(frame, "object", 2);
    return frame && read_type(frame, event, err);
}

/* {1: type, 2: {1: the object in its envelope}} */
static bool read_protobuf_event(struct document *document, struct bytes bytes, struct watch_event *event,
                                struct error *err)
{
    struct doc *frame = protobuf_doc(document, bytes);
    const struct doc *raw = field_object(field_object(frame, "object", 2), "raw", 1);
    struct bytes message;

    event->object = NULL;
    if (raw && protobuf_unwrap((struct bytes){raw->text, raw->length}, &message))
        event->object = protobuf_doc(document, message);
    return read_type(frame, event, err);
}

/* JSON has an event a line. Protobuf puts a length before each, which never starts with a brace, since that
 * would mean two gigabytes. */
enum frame_result watch_event_read(struct document *document, struct bytes *stream, struct watch_event *event,
                                   struct error *err)
{
    const unsigned char *at = (const unsigned char *)stream->data;

    if (stream->length < 4)
        return FRAME_INCOMPLETE;

    bool is_json = at[0] == '{';
    const char *newline = is_json ? memchr(at, '\n', stream->length) : NULL;
    size_t start = is_json ? 0 : 4;
    size_t length = !is_json  ? (size_t)at[0] << 24 | (size_t)at[1] << 16 | (size_t)at[2] << 8 | at[3]
                    : newline ? (size_t)(newline + 1 - stream->data)
                              : stream->length + 1;
    if (length > WATCH_EVENT_LIMIT) {
        error_set(err, "an event is larger than %zu MiB", WATCH_EVENT_LIMIT >> 20);
        return FRAME_MALFORMED;
    }
    if (start + length > stream->length)
        return FRAME_INCOMPLETE;

    struct bytes frame = {stream->data + start, length};
    *stream = (struct bytes){frame.data + length, stream->length - start - length};
    document_reset(document);
    return (is_json ? read_json_event : read_protobuf_event)(document, frame, event, err) ? FRAME_READ
                                                                                          : FRAME_MALFORMED;
}
