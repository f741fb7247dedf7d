/* objects.h: finds the objects in one file's documents, gives each its kind, and delivers them. */
#pragma once
#include "codec/input/receiver.h"

#include <stdio.h>

struct skipped_kind {
    char *name, *first; /* the kind, and its first object */
    size_t count;
};

/* What has been read so far, over all files. */
struct tally {
    struct input *input;
    uint64_t bytes, bytes_reported;
    uint64_t objects, used_objects, lists, strays; /* a stray is a document that is no Kubernetes object */
    size_t dropped_warnings;
    VEC(struct skipped_kind) skipped; /* unknown kinds that look like workloads */
};

PRINTF(2) void tally_warn(struct tally *tally, const char *format, ...);
void tally_report_skipped(struct tally *tally); /* as warnings; call it at the end, even of a failure */
void tally_add_bytes(struct tally *tally, size_t bytes);

/* Zero it, then set the first four. A failure sets `err` to the cause, and `line` to the place if it is
 * known. */
struct objects {
    struct tally *tally;
    const char *source;
    enum kind named_kind; /* what the path suggests, for a bare array of objects without kinds */
    struct error *err;
    uint32_t line;
    bool refused; /* the failure is the callback's */

    uint64_t kinds_seen, kinds_listed; /* KIND_BITs; an empty list counts for both */
    bool had_event_list;
    uint32_t first_stray_line;

    FILE *waiting; /* items that came before their list's kind */
};

/* These are the callbacks of a yaml_stream, with a `struct objects` as context. */
bool objects_item(void *context, struct doc *list, struct doc *item);
bool objects_end(void *context, struct doc *top);

void objects_free(struct objects *objects);
