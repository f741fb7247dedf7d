#include "kube/transport.h"

#include "base/vec.h"

struct http_transport {
    struct transport transport;
    VEC(struct http *) lanes;
};

static struct http_transport *as_http(struct transport *transport)
{
    return (struct http_transport *)transport;
}

static void *send_on_lane(struct transport *transport, size_t lane, const struct http_request *request)
{
    return http_send(as_http(transport)->lanes.items[lane], request);
}

static void cancel(void *handle)
{
    transfer_cancel(handle);
}

static bool was_sent(const void *handle)
{
    return transfer_was_sent(handle);
}

static void destroy(struct transport *transport)
{
    VEC_EACH (lane, as_http(transport)->lanes)
        http_free(*lane);
    VEC_FREE(as_http(transport)->lanes);
    free(transport);
}

static void reconnect(struct transport *transport)
{
    VEC_EACH (lane, as_http(transport)->lanes)
        http_reconnect(*lane);
}

static void set_headers(struct transport *transport, const char *const *lines)
{
    VEC_EACH (lane, as_http(transport)->lanes)
        http_set_headers(*lane, lines);
}

static bool set_certificate(struct transport *transport, const char *cert_pem, const char *key_pem,
                            struct error *err)
{
    VEC_EACH (lane, as_http(transport)->lanes) {
        if (!http_set_certificate(*lane, cert_pem, key_pem, err))
            return false;
    }
    return true;
}

struct transport *http_transport_new(struct loop *loop, const struct http_options *options, size_t lane_count,
                                     struct error *err)
{
    static const struct transport_methods methods = {send_on_lane, cancel,      was_sent,       destroy,
                                                     reconnect,    set_headers, set_certificate};
    struct http_transport *made = NEW(http_transport);

    made->transport.methods = &methods;
    while (made->lanes.count < lane_count) {
        struct http *lane = http_new(loop, options, err);
        if (!lane) {
            destroy(&made->transport);
            return NULL;
        }
        http_make_vital(lane);
        VEC_PUSH(made->lanes, lane);
    }
    return &made->transport;
}
