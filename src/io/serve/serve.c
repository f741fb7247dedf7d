#include "io/serve/serve.h"

#include "base/log.h"
#include "io/metrics.h"
#include "io/serve/certificates.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>

enum {
    MOST_CONNECTIONS = 128,
    MOST_HEADER_BYTES = 32 << 10,
    MOST_BODY_BYTES = 1 << 10,
    REQUEST_TIMEOUT_S = 90, /* from the connection's start or its last request, however the bytes trickle */
};

/* libevent neither limits connections nor says when one ends, so each is held here until it has let go. */
struct connection {
    struct bufferevent *stream;
    int64_t active_ms;
    bool hung_up;
};

struct server {
    struct loop *loop;
    struct server_tls *tls; /* these two are zero for plain HTTP */
    struct authorizer authorizer;
    struct evhttp *http;
    struct evconnlistener *listener;
    VEC(struct connection) connections;
    struct timer *review, *own_turn;
    VEC(struct incoming) postponed;
    const struct route *routes;
    void *context;
};

void serve_metrics(void *context, struct response *response)
{
    (void)context;
    response->content_type = "text/plain; version=0.0.4; charset=utf-8";
    metrics_write(&response->body);
}

bool path_matches(const char *pattern, const char *path)
{
    size_t length = strlen(pattern);

    return length > 0 && pattern[length - 1] == '*' ? strncmp(pattern, path, length - 1) == 0
                                                    : strcmp(pattern, path) == 0;
}

/* It is not decoded, so the authorizer and the routes cannot read it differently. */
static const char *path_of(struct evhttp_request *request)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));

    return *atom_text(path) ? path : "/";
}

static void route_request(const struct server *server, struct response *response)
{
    for (const struct route *route = server->routes; route->path; route++) {
        if (path_matches(route->path, response->path)) {
            route->serve(server->context, response);
            return;
        }
    }
    response->status = HTTP_NOTFOUND;
    buffer_add(&response->body, "404 page not found\n");
}

bool response_awaits_own_turn(struct response *response)
{
    return response->wants_own_turn = !response->has_own_turn;
}

static void free_body(const void *data, size_t length, void *allocation)
{
    (void)data, (void)length;
    free(allocation);
}

static void respond(const struct incoming *incoming, int status, const char *why, bool has_own_turn)
{
    struct evhttp_request *request = incoming->request;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    struct response response = {
        .path = incoming->path,
        .query = atom_text(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request))),
        .status = status,
        .content_type = "text/plain; charset=utf-8",
        .has_own_turn = has_own_turn,
    };

    if (status == HTTP_OK) {
        route_request(incoming->server, &response);
    } else {
        buffer_add_printable(&response.body, why);
        buffer_add_char(&response.body, '\n');
    }
    if (response.wants_own_turn) {
        VEC_PUSH(incoming->server->postponed, *incoming);
        timer_soon(incoming->server->own_turn);
        return;
    }
    evhttp_add_header(headers, "Content-Type", response.content_type);
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(headers, "Cache-Control", "no-cache, private");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD && response.body.length > 0 &&
        evbuffer_add_reference(evhttp_request_get_output_buffer(request), response.body.data,
                               response.body.length, free_body, response.body.data) == 0)
        response.body = (struct buffer){0};
    evhttp_send_reply(request, response.status, NULL, NULL);
    buffer_free(&response.body);
}

void incoming_verdict(const struct incoming *incoming, int status, const char *why)
{
    respond(incoming, status, why, false);
}

static void serve_postponed(void *context)
{
    struct server *server = context;
    struct incoming first = server->postponed.items[0];

    memmove(server->postponed.items, server->postponed.items + 1, --server->postponed.count * sizeof first);
    if (server->postponed.count > 0)
        timer_soon(server->own_turn);
    respond(&first, HTTP_OK, NULL, true);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct server *server = context;
    struct bufferevent *stream = evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    const struct incoming incoming = {server, request, path_of(request),
                                      evhttp_request_get_input_headers(request)};

    VEC_EACH (connection, server->connections) {
        if (connection->stream == stream)
            connection->active_ms = loop_now_ms(server->loop);
    }
    if (server->tls)
        server->authorizer.check(server->authorizer.context, &incoming, bufferevent_openssl_get_ssl(stream));
    else
        incoming_verdict(&incoming, HTTP_OK, NULL);
}

static int most_recent_first(const void *a, const void *b)
{
    return COMPARE(((const struct connection *)b)->active_ms, ((const struct connection *)a)->active_ms);
}

/* At the limit it is the idlest that go, so that idle connections cannot lock a health check out. */
static void review_connections(void *context)
{
    struct server *server = context;
    size_t kept = 0;

    VEC_SORT(server->connections, most_recent_first);
    VEC_EACH (connection, server->connections) {
        void *owner = NULL;
        bufferevent_getcb(connection->stream, NULL, NULL, NULL, &owner);
        if (!owner) {
            bufferevent_decref(connection->stream);
            continue;
        }
        if (!connection->hung_up &&
            (kept >= MOST_CONNECTIONS ||
             loop_now_ms(server->loop) - connection->active_ms > REQUEST_TIMEOUT_S * SECOND_MS)) {
            shutdown(bufferevent_getfd(connection->stream), SHUT_RDWR);
            connection->hung_up = true;
        }
        server->connections.items[kept++] = *connection;
    }
    server->connections.count = kept;
    evconnlistener_enable(server->listener);
    if (kept > 0)
        timer_start(server->review, SECOND_MS);
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    struct server *server = context;
    struct bufferevent *stream =
        server->tls ? bufferevent_openssl_socket_new(base, -1, server_tls_session(server->tls),
                                                     BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
                    : bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);

    ASSERT(stream); /* given NULL, libevent would carry on without TLS */
    bufferevent_setwatermark(stream, EV_READ, 0, 2 * (size_t)MOST_HEADER_BYTES);
    bufferevent_incref(stream);
    VEC_PUSH(server->connections, (struct connection){stream, loop_now_ms(server->loop), false});
    if (server->connections.count > MOST_CONNECTIONS)
        evconnlistener_disable(server->listener); /* until the review has made room */
    timer_soon(server->review);
    return stream;
}

/* Returns NULL with errno set. */
static struct evconnlistener *bind_to(struct loop *loop, const char *host,
                                      const struct serving_options *options)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *address;

    if (getaddrinfo(host, number_text(options->secure_port).text, &hints, &address) != 0) {
        errno = EADDRNOTAVAIL;
        return NULL;
    }

    /* Go reuses the address whatever --permit-address-sharing says, and a restart depends on that. */
    unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE |
                     (options->permit_port_sharing ? LEV_OPT_REUSEABLE_PORT : 0);
    struct evconnlistener *listener = evconnlistener_new_bind(
        loop_base(loop), NULL, NULL, flags, MOST_CONNECTIONS, address->ai_addr, (int)address->ai_addrlen);
    int cause = errno;
    freeaddrinfo(address);
    errno = cause;
    return listener;
}

static bool listen_at(struct server *server, const struct serving_options *options, struct error *err)
{
    const char *host = *atom_text(options->bind_address) ? options->bind_address : "0.0.0.0";
    bool everywhere = strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0;

    if (options->secure_port < 0 || options->secure_port > UINT16_MAX)
        return error_set(err, "cannot listen on port %s: no such port",
                         number_text(options->secure_port).text);
    if (strcmp(host, "localhost") == 0)
        host = "127.0.0.1";
    server->listener = bind_to(server->loop, everywhere ? "::" : host, options);
    if (!server->listener && everywhere) /* there may be no IPv6 */
        server->listener = bind_to(server->loop, "0.0.0.0", options);
    if (!server->listener)
        return error_set(err, "cannot listen on %.100s port %d: %s", host, (int)options->secure_port,
                         strerror(errno));

    server->http = evhttp_new(loop_base(server->loop));
    ASSERT(server->http && evhttp_bind_listener(server->http, server->listener));
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(server->http, MOST_HEADER_BYTES);
    evhttp_set_max_body_size(server->http, MOST_BODY_BYTES);
    evhttp_set_timeout(server->http, REQUEST_TIMEOUT_S);
    evhttp_set_bevcb(server->http, on_connection, server);
    evhttp_set_gencb(server->http, on_request, server);
    log_info(server->tls ? "Serving securely" : "Serving", "address", host, "port",
             number_text(server_port(server)).text);
    return true;
}

static struct server *start(struct server wanted, const struct serving_options *options, struct error *err)
{
    struct server *server = NEW(server);

    *server = wanted;
    server->review = timer_new_vital(server->loop, review_connections, server);
    server->own_turn = timer_new(server->loop, serve_postponed, server);
    if ((options->plain_http || (server->tls = server_tls_new(options, err))) &&
        listen_at(server, options, err))
        return server;
    server_free(server);
    return NULL;
}

struct server *server_new(struct loop *loop, const struct serving_options *options,
                          const struct route *routes, void *context, struct error *err)
{
    ASSERT(options->plain_http); /* so that nothing is left open by mistake */
    return start((struct server){.loop = loop, .routes = routes, .context = context}, options, err);
}

struct server *server_new_at(struct loop *loop, const char *address, const struct route *routes,
                             void *context, struct error *err)
{
    struct serving_options serving = serving_defaults();
    const char *colon = strrchr(address, ':');
    char *end = NULL;

    serving.plain_http = true;
    serving.secure_port = colon ? strtol(colon + 1, &end, 10) : -1;
    if (!colon || end == colon + 1 || *end || serving.secure_port < 0 || serving.secure_port > UINT16_MAX) {
        error_set(err, "\"%s\" is not [IP]:PORT", address);
        return NULL;
    }
    if (*address == '[' && colon[-1] == ']')
        serving.bind_address = atom_from_bytes(address + 1, (size_t)(colon - address) - 2);
    else if (colon > address)
        serving.bind_address = atom_from_bytes(address, (size_t)(colon - address));
    if (serving.bind_address == ATOM("localhost"))
        serving.bind_address = "127.0.0.1";
    return server_new(loop, &serving, routes, context, err);
}

struct server *server_new_secure(struct loop *loop, const struct serving_options *options,
                                 struct authorizer authorizer, const struct route *routes, void *context,
                                 struct error *err)
{
    ASSERT(!options->plain_http && authorizer.check);
    return start(
        (struct server){.loop = loop, .authorizer = authorizer, .routes = routes, .context = context},
        options, err);
}

bool server_check_tls(const struct serving_options *options, struct error *err)
{
    struct serving_options reading = *options;

    reading.cert_dir = NULL;

    struct server_tls *tls = server_tls_new(&reading, err);
    bool loaded = tls != NULL;
    server_tls_free(tls);
    return loaded;
}

void server_free(struct server *server)
{
    if (!server)
        return;
    if (server->authorizer.free)
        server->authorizer.free(server->authorizer.context);
    VEC_EACH (incoming, server->postponed)
        incoming_verdict(incoming, HTTP_SERVUNAVAIL, "The server is shutting down");
    VEC_FREE(server->postponed);
    timer_free(server->own_turn);
    if (server->http)
        evhttp_free(server->http);
    VEC_EACH (connection, server->connections)
        bufferevent_decref(connection->stream);
    VEC_FREE(server->connections);
    server_tls_free(server->tls);
    timer_free(server->review);
    free(server);
}

int server_port(const struct server *server)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {.v6 = {0}};
    socklen_t size = sizeof address;

    getsockname(evconnlistener_get_fd(server->listener), &address.any, &size);
    return ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
}
