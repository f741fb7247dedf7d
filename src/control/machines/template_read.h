/* template_read.h: one read of an infrastructure provider's machine template. It is fetched by name, so that
 * berth needs no right to list its kind. */
#pragma once
#include "kube/client.h"
#include "model/machine.h"

/* It ends with the callback. */
struct template_answer {
    struct doc *doc; /* NULL if it could not be read */
    atom version;
    const char *problem;
    bool is_absent; /* the server has said so */
};

/* The handle has ended by then. */
typedef void template_callback(void *context, const struct template_answer *answer);

struct template_read;

/* `version` is tried first, and may be NULL. */
struct template_read *template_read_start(struct client *client, const struct template_reference *reference,
                                          atom namespace, atom version, template_callback *done,
                                          void *context);
void template_read_cancel(struct template_read *read); /* takes NULL */
