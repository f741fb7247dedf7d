/* frames.h: the pages of a list and the events of a watch, from JSON or protobuf bytes. */
#pragma once
#include "codec/format/format.h"

#define WATCH_EVENT_LIMIT ((size_t)32 << 20)

/* `object` is for fields.h or decode.h. It ends with the callback, and its document starts without an error.
 * The items of a list may lack `apiVersion` and `kind`. */
typedef void object_callback(void *context, struct doc *object);

struct page {
    atom resource_version;
    atom next; /* the `continue` token; NULL on the last page */
};

/* Gives each item to `item`, or none if the page is malformed. It resets `document`. */
bool page_read(struct document *document, struct bytes body, object_callback *item, void *context,
               struct page *page, struct error *err);

enum watch_type { WATCH_ADDED, WATCH_MODIFIED, WATCH_DELETED, WATCH_BOOKMARK, WATCH_ERROR };

struct watch_event {
    enum watch_type type;
    struct doc *object; /* for an error, a Status */
};

enum frame_result { FRAME_READ, FRAME_INCOMPLETE, FRAME_MALFORMED };

/* Takes the next event off the front of `stream`, whose bytes must outlive it. It resets `document`. */
enum frame_result watch_event_read(struct document *document, struct bytes *stream, struct watch_event *event,
                                   struct error *err);
