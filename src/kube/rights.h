/* rights.h: asks the API server what its client may do. That needs no right, and stores nothing. */
#pragma once
#include "kube/client.h"

VALUES_BEGIN
struct right {
    atom verb, group;
    atom resource;        /* with any subresource, as RBAC writes it: "pods/binding" */
    atom namespace, name; /* NULL: every one */
    atom loss;            /* optional: what is lost without it */
};
VALUES_END
VALUE_TYPE(right, loss);

/* `subresource`, `namespace` and `name` may each be NULL. */
const struct right *right_to(const char *verb, struct api_resource resource, const char *subresource,
                             const char *namespace, const char *name);
const struct right *right_with_loss(const struct right *right, const char *loss);

atom right_describe(const struct right *right); /* create pods/eviction "web-0" in namespace shop */
atom rights_describe(LIST(right) rights);       /* the first few */

struct verdicts {
    LIST(right) missing;
    atom doubt;   /* why the server did not say, or NULL. The review ends there */
    bool passing; /* that may soon be over */
};

struct review;

struct review_options {
    LIST(right) rights;
    size_t enough; /* it ends once so many are missing. 0: never */
    void (*done)(void *context, const struct verdicts *verdicts); /* the handle has ended by then */
    void *context;
};

/* A right that is held across the cluster or a namespace costs one request, however often it is named. */
struct review *review_start(struct client *client, const struct review_options *options);
void review_cancel(struct review *review); /* takes NULL */

/* Runs the loop, and so sweeps values. The verdicts last until the next sweep. */
struct verdicts review_now(struct client *client, LIST(right) rights);
