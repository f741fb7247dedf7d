/* serve.h: serves health and metrics, behind kube-scheduler's delegated authentication and authorisation.
 * When it cannot tell who is asking, or whether they may, it refuses. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"
#include "io/loop.h"
#include "io/serve/options.h"

struct server;

struct response {
    const char *path, *query; /* of the request; the query is "" if there is none */
    int status;               /* starts as 200 */
    const char *content_type; /* starts as plain text */
    struct buffer body;
};

struct route {
    const char *path; /* a final * matches any ending; NULL ends the table */
    void (*serve)(void *context, struct response *response);
};

/* Listens at once, on any free port if `secure_port` is 0. It answers GET and HEAD. `routes` is borrowed.
 * If a failed authentication lookup is not tolerated, this runs the loop until the lookup has ended. */
struct server *server_new(struct loop *loop, const struct serving_options *options,
                          const struct route *routes, void *context, struct error *err);
void server_free(struct server *server);
int server_port(const struct server *server);

void serve_metrics(void *context, struct response *response); /* a route for "/metrics" */
