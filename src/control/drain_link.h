/* drain_link.h: the connection of a command that a person runs and watches: drain, cordon and roll.
 *
 * Such a command does one thing after another, so these calls block. They run the loop meanwhile, and so
 * sweep values. They ride out an outage of the API server, until the deadline or Ctrl-C. */
#pragma once
#include "codec/format/format.h"
#include "control/mirror.h"

/* It must not move once it is open. */
struct link {
    struct loop *loop;
    struct client *client;
    struct mirror *mirror;
    struct cluster *cluster; /* the mirror's */

    int64_t deadline_ms; /* on the monotonic clock; 0 for none */
    bool interrupted;    /* by SIGINT or SIGTERM */
    bool dry_run;        /* writes are checked by the server, and not stored */

    void (*observer)(void *context, const void *before, const void *after); /* of the mirror; may be NULL */
    void *observer_context;

    /* Private. */
    bool changed;
    struct buffer wait;
    int64_t wait_began_ms, next_report_ms;
};

/* Follows the kinds that have their KIND_BIT in `followed`. Free `link` even after a failure. */
bool link_open(struct link *link, const struct kubeconfig_options *where, uint64_t followed,
               struct error *err);
void link_free(struct link *link);

void link_set_timeout(struct link *link, int64_t timeout_ms); /* from now; 0 for none */
bool link_is_over(const struct link *link);                   /* timed out or interrupted */

/* Says what the command is waiting for, if that goes on, and waits for a moment or a change. At the deadline
 * or an interruption it fails, with an error that names the same thing. */
PRINTF(3) bool link_wait(struct link *link, struct error *err, const char *format, ...);
void link_end_wait(struct link *link);

/* Waits until the mirror is in touch with the server. */
bool link_await_mirror(struct link *link, struct error *err);

/* Waits, for a few seconds at most, until the mirror shows a write. */
void link_await_echo(struct link *link, bool (*shown)(const struct cluster *cluster, const void *context),
                     const void *context);

/* One try. The reply lasts until the next request. */
const struct reply *link_send(struct link *link, struct request request);

/* Reads an object or a list as JSON, which lasts until the next request. `*object` is NULL if there is none.
 */
bool link_get(struct link *link, const char *path, struct doc **object, struct error *err);

/* Writes members of `metadata` and of `spec`, as in a merge patch, or nothing if the object is as it should
 * be. It may be called several times, also after its patch has taken effect. `object` is NULL if it is gone.
 */
typedef bool link_editor(void *context, struct doc *object, struct json *metadata, struct json *spec,
                         struct error *err);

/* Reads, edits and patches, from the start again if the object has changed in between. */
bool link_edit(struct link *link, const char *path, link_editor *editor, void *context, struct error *err);

/* Each writes one line at once, with control characters made printable. */
PRINTF(1) void say(const char *format, ...);       /* progress, on standard output */
PRINTF(1) void say_aside(const char *format, ...); /* on standard error */
