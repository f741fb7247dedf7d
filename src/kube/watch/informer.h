/* informer.h: follows a collection for ever, through any fault, and reports each change once.
 *
 * It remembers only which version of each object it has reported. An object that was replaced under the same
 * name is reported as deleted, then as updated. Callbacks must not free an informer or ask it to catch up.
 *
 * A server whose etcd was restored takes a watch from any version, and then says nothing of what it has lost.
 * So a watch that breaks is followed by a list, and until that has ended the client's writes are refused. */
#pragma once
#include "kube/watch/listing.h"

struct informer;

struct informer_options {
    struct collection collection;
    bool optional;             /* a resource that the server lacks counts as empty, until it appears */
    bool dispensable;          /* so does one that may not be listed, or cannot be read */
    int64_t drift_interval_ms; /* between comparisons with the server. 0: ten minutes. Negative: never */
    bool probes; /* asks every few seconds whether the server has gone back, as a silent watch cannot tell */

    object_callback *updated; /* added or changed */
    void (*deleted)(void *context, atom namespace, atom name);
    loop_callback *synced; /* optional: after each whole list, so whenever informer_has_synced() turns true */
    loop_callback
        *rewound; /* optional: the server has gone back in time. It may call informer_start_over() */
    void *context;
};

struct informer *informer_new(struct client *client, const struct informer_options *options);
void informer_free(struct informer *informer);

/* Whether it has reported all that the server had at the start, or at the last informer_catch_up(). */
bool informer_has_synced(const struct informer *informer);

/* How its last list ended, unless that failed. If it is forbidden or unreadable, it only seems to be empty.
 */
enum listing_result informer_access(const struct informer *informer);
struct api_resource informer_resource(const struct informer *informer); /* at the version that it follows */

/* Lists again, and reports what differs. A new leader does this before it decides anything. */
void informer_catch_up(struct informer *informer);

/* The same after the server has gone back in time: it reports every object, since versions are used again. */
void informer_start_over(struct informer *informer);

/* Whether it has synced, its watch is unbroken, and it has heard from the server within the last minute. */
bool informer_is_fresh(const struct informer *informer);

/* Whether it reports changes as they happen and in order: its watch works, and it is not listing again. */
bool informer_keeps_up(const struct informer *informer);

/* Whether it has reported every change up to this resourceVersion, which is that of one of its objects. */
bool informer_has_reached(const struct informer *informer, const char *version);
/* Why its last request failed, or NULL if that worked. It keeps trying regardless. */
const char *informer_error(const struct informer *informer);

size_t informer_count(const struct informer *informer);
