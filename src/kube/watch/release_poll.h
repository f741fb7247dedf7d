/* release_poll.h: follows the API server's release, which changes when the control plane is upgraded. */
#pragma once
#include "kube/client.h"

struct release_poll;

/* `found` gets each release (features.h) that the server names. */
struct release_poll *release_poll_new(struct client *client, void (*found)(void *context, int release),
                                      void *context);
void release_poll_free(struct release_poll *poll); /* takes NULL */

bool release_poll_has_answer(const struct release_poll *poll);   /* which may be a refusal */
const char *release_poll_error(const struct release_poll *poll); /* why it has none yet, or NULL */
