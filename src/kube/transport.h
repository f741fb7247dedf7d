/* transport.h: what carries a client's requests to the server and its replies back. HTTP is the one that
 * berth runs on, and tests have another. Each function means what its namesake in io/http.h does. */
#pragma once
#include "io/http.h"

struct transport;

struct transport_methods {
    /* Lanes are numbered from 0, and share no connections. Returns a handle for the next two. */
    void *(*send)(struct transport *transport, size_t lane, const struct http_request *request);
    void (*cancel)(void *handle);
    bool (*was_sent)(const void *handle);
    void (*destroy)(struct transport *transport);

    /* Optional. They apply to every lane. */
    void (*reconnect)(struct transport *transport);
    void (*set_headers)(struct transport *transport, const char *const *lines);
    bool (*set_certificate)(struct transport *transport, const char *cert_pem, const char *key_pem,
                            struct error *err);
};

/* The first member of each implementation. */
struct transport {
    const struct transport_methods *methods;
};

struct transport *http_transport_new(struct loop *loop, const struct http_options *options, size_t lane_count,
                                     struct error *err);
