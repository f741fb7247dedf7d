/* http.h: asynchronous HTTP/1.1 requests to one server, over connections that are kept alive. Each request is
 * sent at once, so the caller bounds how many there are. Redirects are not followed. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"
#include "io/http_options.h"
#include "io/loop.h"

#define HTTP_REPLY_LIMIT ((size_t)256 << 20)

struct http;
struct transfer;

struct http_reply {
    const char *error; /* why there is no whole reply; NULL if there is one, whatever its status */
    int sends;         /* 0: it never left. 2 or more: a kept connection died, and it was sent again */
    bool timed_out;
    bool lasting; /* the error is not one that a server gives while it is down or restarting */
    int status;
    int64_t retry_after_ms; /* -1 if the server gave none */
    const char *body;       /* with a NUL after it; ends with the callback */
    size_t length;
    struct buffer *storage; /* of the body, if the callback may take it and leave it zeroed; or NULL */
};

struct http_request {
    const char *method, *path; /* the path is escaped already, and starts with a slash or is empty */
    const char *content_type, *accept;
    const char *body;
    size_t length;
    int64_t timeout_ms; /* for the whole exchange or, with `stream`, for any silence; must be positive */

    /* Optional. Asked each time that the request is about to be written; false ends it with an error. It must
     * do nothing but answer. */
    bool (*may_send)(void *context);

    /* Optional. Takes the body of a 200 reply as it comes, by dropping what it has used from `received`. It
     * may cancel the transfer, after which `received` is gone. */
    void (*stream)(void *context, struct buffer *received);

    /* Called once, from a later turn, unless the transfer is cancelled. The handle has ended by then. */
    void (*done)(void *context, const struct http_reply *reply);
    void *context;
};

struct http *http_new(struct loop *loop, const struct http_options *options, struct error *err);
void http_free(struct http *http); /* cancels its transfers; not from one of their callbacks */

/* Its callbacks then run in interludes too (loop.h). Call it before anything is sent. */
void http_make_vital(struct http *http);

struct transfer *http_send(struct http *http, const struct http_request *request); /* copies `request` */
void transfer_cancel(struct transfer *transfer);
bool transfer_was_sent(const struct transfer *transfer);

/* Later requests use new connections. Those under way are left to finish. */
void http_reconnect(struct http *http);

/* Header lines for all later requests. The list ends with NULL. */
void http_set_headers(struct http *http, const char *const *lines);

/* Replaces the client certificate, for all later requests. Failure changes nothing. */
bool http_set_certificate(struct http *http, const char *cert_pem, const char *key_pem, struct error *err);

/* Percent-encodes `text` as one path segment or query value. */
void url_add_escaped(struct buffer *url, const char *text);

bool is_header_value(const char *text); /* it has no control character, so it cannot start another header */
