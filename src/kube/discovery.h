/* discovery.h: what an API server says of itself: its release, and where it serves a resource. */
#pragma once
#include "kube/client.h"

#define VERSION_PATH "/version"

/* False if the question is worth repeating. A server that refuses to name its release has answered. */
static inline bool is_word_on_release(const struct reply *reply)
{
    return reply->outcome == OUTCOME_OK || reply->status == 403 || reply->status == 404;
}

/* The release (features.h) in a reply from VERSION_PATH: the one that the server emulates, if it does. 0 if
 * the reply names none. */
int server_release(const struct reply *reply);

enum presence {
    PRESENCE_SERVED,     /* `text` is the first of the wanted versions that has it */
    PRESENCE_UNREADABLE, /* `text` is a version that has it, though no wanted one does */
    PRESENCE_ABSENT,
    PRESENCE_HIDDEN, /* the server refuses to say */
    PRESENCE_FAILED, /* `text` is why */
};

/* The handle has ended by then. */
typedef void discovery_callback(void *context, enum presence presence, const char *text);

struct discovery;

/* `versions` are those wanted, best first, with commas between. The resource's own is not looked at. */
struct discovery *discovery_start(struct client *client, struct api_resource resource, const char *versions,
                                  discovery_callback *done, void *context);
void discovery_cancel(struct discovery *discovery); /* takes NULL */

/* Runs the loop, and so sweeps values. `err` is set if it fails. */
enum presence discover_now(struct client *client, struct api_resource resource, const char *versions,
                           struct error *err);
