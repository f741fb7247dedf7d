/* serve.h: a small HTTP server for health and metrics: plain and open to all, or over TLS behind an
 * authorisation hook. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"
#include "io/loop.h"
#include "io/serve/options.h"

struct evhttp_request;
struct evkeyvalq;
struct server;
struct ssl_st;

struct response {
    const char *path, *query; /* of the request; the query is "" if there is none */
    int status;               /* starts as 200 */
    const char *content_type; /* starts as plain text */
    struct buffer body;
    bool has_own_turn, wants_own_turn; /* private */
};

/* Routes are served during interludes too (loop.h), when the cluster may be in a what-if. One that reads the
 * cluster or takes long first asks this. If it is true the route returns at once, and is called again. */
bool response_awaits_own_turn(struct response *response);

struct route {
    const char *path; /* a final * matches any ending; NULL ends the table */
    void (*serve)(void *context, struct response *response);
};

/* Listens at once, on any free port if `secure_port` is 0. It answers GET and HEAD. `routes` is borrowed.
 * `options->plain_http` must be set. */
struct server *server_new(struct loop *loop, const struct serving_options *options,
                          const struct route *routes, void *context, struct error *err);

/* The same, at an address in the form [IP]:PORT. */
struct server *server_new_at(struct loop *loop, const char *address, const struct route *routes,
                             void *context, struct error *err);

/* A request that awaits a verdict. It may be copied, and lasts until the verdict is given. */
struct incoming {
    struct server *server;
    struct evhttp_request *request;
    const char *path;
    const struct evkeyvalq *headers;
};

/* Status 200 passes the request to its route. With any other, `why` is the reply. */
void incoming_verdict(const struct incoming *incoming, int status, const char *why);

struct authorizer {
    /* Gives exactly one verdict, perhaps before it returns. `session` ends with the call. */
    void (*check)(void *context, const struct incoming *incoming, struct ssl_st *session);
    void (*free)(void *context); /* gives the verdicts that are still owed */
    void *context;
};

/* As server_new, but over TLS. It owns `authorizer`, even if it fails. */
struct server *server_new_secure(struct loop *loop, const struct serving_options *options,
                                 struct authorizer authorizer, const struct route *routes, void *context,
                                 struct error *err);

/* Whether its certificates and TLS settings would load. It writes none into `cert_dir`. */
bool server_check_tls(const struct serving_options *options, struct error *err);

void server_free(struct server *server);
int server_port(const struct server *server);

void serve_metrics(void *context, struct response *response); /* a route for "/metrics" */
bool path_matches(const char *pattern, const char *path);     /* a final * matches any ending */
