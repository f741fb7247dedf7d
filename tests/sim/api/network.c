#include "api/network.h"

#include "api/feed.h"
#include "base/map.h"
#include "trace.h"

enum { MOST_LATENCY_MS = 8 };

struct network {
    struct store *store;
    struct loop *loop; /* the server's */
    struct faults *faults;
    struct map exchanges;
    size_t request_count;
};

struct connection {
    struct transport transport;
    struct network *network;
    struct loop *loop;
    const char *actor;
};

/* It lives while the client waits for it, or it is on its way to the server. */
struct exchange {
    struct network *network;
    struct http_request callbacks;
    struct api_request request; /* its strings are retained */
    struct fault_rule fault;
    bool was_sent;

    struct timer *arrival;                        /* on the server's loop */
    struct timer *departure, *delivery, *timeout; /* on the client's; NULL once it has stopped waiting */
    struct http_reply reply;
    struct buffer received;

    struct feed *feed; /* of a watch */
    const char *kind;
    int64_t lag_ms, ends_ms;
    bool streaming;
};

static int64_t latency_ms(const struct network *network)
{
    return loop_jitter(network->loop, 1, MOST_LATENCY_MS);
}

static void free_if_unused(struct exchange *exchange)
{
    if (exchange->timeout || exchange->streaming || timer_is_started(exchange->arrival))
        return;
    map_remove(&exchange->network->exchanges, exchange, NULL);
    timer_free(exchange->arrival);
    value_release(exchange->request.method);
    value_release(exchange->request.path);
    value_release(exchange->request.content_type);
    value_release(exchange->request.body);
    buffer_free(&exchange->received);
    free(exchange);
}

static void stop_waiting(struct exchange *exchange)
{
    timer_free(exchange->departure);
    timer_free(exchange->delivery);
    timer_free(exchange->timeout);
    feed_free(exchange->feed);
    exchange->departure = exchange->delivery = exchange->timeout = NULL;
    exchange->feed = NULL;
}

static void cancel(void *handle)
{
    stop_waiting(handle);
    free_if_unused(handle);
}

static void finish(struct exchange *exchange, struct http_reply reply)
{
    reply.sends = exchange->was_sent;
    reply.body = reply.error ? "" : buffer_text(&exchange->received);
    reply.length = strlen(reply.body);
    stop_waiting(exchange);
    exchange->callbacks.done(exchange->callbacks.context, &reply);
    free_if_unused(exchange);
}

static void on_timeout(void *context)
{
    finish(context, (struct http_reply){.error = "no answer in time", .timed_out = true});
}

static void await_events(struct exchange *exchange)
{
    int64_t due_ms =
        MIN(feed_next_ms(exchange->feed), exchange->ends_ms - exchange->lag_ms) + exchange->lag_ms;

    timer_start(exchange->delivery, due_ms - loop_now_ms(exchange->network->loop));
}

static void deliver_events(struct exchange *exchange)
{
    int64_t now_ms = loop_now_ms(exchange->network->loop);
    bool ends = now_ms >= exchange->ends_ms;

    if (ends && exchange->fault.fault == FAULT_LOST_REPLY) {
        feed_free(exchange->feed);
        exchange->feed = NULL;
        return;
    }
    feed_read(exchange->feed, now_ms - exchange->lag_ms, &exchange->received);
    if (ends && !exchange->reply.error && !feed_has_expired(exchange->feed))
        feed_add_bookmark(exchange->feed, &exchange->received);
    if (exchange->received.length > 0) {
        timer_start(exchange->timeout, exchange->callbacks.timeout_ms);
        exchange->streaming = true; /* the callback may cancel it */
        exchange->callbacks.stream(exchange->callbacks.context, &exchange->received);
        exchange->streaming = false;
    }
    if (!exchange->timeout)
        free_if_unused(exchange);
    else if (ends)
        finish(exchange, exchange->reply);
    else
        await_events(exchange);
}

static void on_delivery(void *context)
{
    struct exchange *exchange = context;

    if (exchange->feed)
        deliver_events(exchange);
    else
        finish(exchange, exchange->reply);
}

static void open_watch(struct exchange *exchange)
{
    const struct network *network = exchange->network;
    struct target target = target_parse(exchange->request.path);
    int64_t lasts_ms = tree_integer(target.query, "timeoutSeconds") * SECOND_MS;
    enum request_fault fault = exchange->fault.fault;

    ASSERT(target.resource && !target.is_malformed);
    exchange->feed = feed_new(network->store, &target);
    exchange->kind = target.resource->name;
    exchange->lag_ms = fault == FAULT_LATE_REPLY ? exchange->fault.delay_ms : latency_ms(network);
    exchange->reply = (struct http_reply){.status = 200, .retry_after_ms = -1};
    if (fault == FAULT_BROKEN_REPLY)
        exchange->reply = (struct http_reply){.error = "connection reset"};
    if (fault == FAULT_BROKEN_REPLY || fault == FAULT_LOST_REPLY)
        lasts_ms = MIN(lasts_ms, exchange->fault.delay_ms);
    exchange->ends_ms = loop_now_ms(network->loop) + (feed_has_expired(exchange->feed) ? 1 : lasts_ms);
    await_events(exchange);
}

static void touch_target(const struct exchange *exchange)
{
    struct store *store = exchange->network->store;
    struct target target = target_parse(exchange->request.path);
    const struct tree *object =
        target.resource ? store_get(store, target.resource->name, target.namespace, target.name) : NULL;

    if (object)
        store_put(store, "bystander",
                  tree_set(object, "metadata.annotations.example.com/touched",
                           tree_string(number_text(store_version(store)).text)));
}

static struct answer answer_with_fault(const struct exchange *exchange)
{
    enum request_fault fault = exchange->fault.fault;
    struct answer answer;

    if (fault == FAULT_SERVER_ERROR)
        return answer_failure(503, "ServiceUnavailable", "the server is shutting down");
    if (fault == FAULT_THROTTLED) {
        answer = answer_failure(429, "TooManyRequests", "too many requests, please try again later");
        answer.retry_after_s = 1;
        return answer;
    }
    if (fault == FAULT_CONFLICT)
        touch_target(exchange);
    answer = server_answer(exchange->network->store, &exchange->request);
    if (answer.status >= 400 && answer.status != 404)
        trace(exchange->request.actor, "%s %s: %d %s", exchange->request.method, exchange->request.path,
              answer.status, tree_text(answer.body, "message"));
    return fault == FAULT_ERROR_AFTER_WRITE
               ? answer_failure(500, "InternalError", "etcdserver: request timed out")
               : answer;
}

static void send_answer(struct exchange *exchange, struct answer answer)
{
    enum request_fault fault = exchange->fault.fault;

    if (!exchange->delivery || fault == FAULT_LOST_REPLY)
        return;
    tree_write(&(struct json){.out = &exchange->received}, NULL, answer.body);
    exchange->reply =
        (struct http_reply){.status = answer.status,
                            .retry_after_ms = answer.retry_after_s ? answer.retry_after_s * SECOND_MS : -1};
    if (fault == FAULT_BROKEN_REPLY)
        exchange->reply = (struct http_reply){.error = "connection reset"};
    timer_start(exchange->delivery,
                fault == FAULT_LATE_REPLY ? exchange->fault.delay_ms : latency_ms(exchange->network));
}

static void on_arrival(void *context)
{
    struct exchange *exchange = context;
    enum request_fault fault = exchange->fault.fault;

    exchange->network->request_count++;
    trace_unprinted(exchange->request.path);
    trace_unprinted(atom_text(exchange->request.body));
    if (!exchange->callbacks.stream || fault == FAULT_SERVER_ERROR || fault == FAULT_THROTTLED)
        send_answer(exchange, answer_with_fault(exchange));
    else if (exchange->delivery)
        open_watch(exchange);
    free_if_unused(exchange);
}

static void on_departure(void *context)
{
    struct exchange *exchange = context;
    const struct network *network = exchange->network;
    const struct api_request *request = &exchange->request;

    exchange->fault = faults_choose(network->faults, network->loop, request);

    enum request_fault fault = exchange->fault.fault;
    if (fault && !network->faults->outage)
        trace(request->actor, "fault: %s (%d ms): %s %s", fault_names[fault], (int)exchange->fault.delay_ms,
              request->method, request->path);
    if (fault == FAULT_NO_CONNECTION) {
        finish(exchange, (struct http_reply){.error = "connection refused"});
    } else if (exchange->callbacks.may_send && !exchange->callbacks.may_send(exchange->callbacks.context)) {
        finish(exchange, (struct http_reply){.error = "the request was withdrawn"});
    } else {
        exchange->was_sent = true;
        if (fault != FAULT_LOST_REQUEST)
            timer_start(exchange->arrival,
                        fault == FAULT_LATE_REQUEST ? exchange->fault.delay_ms : latency_ms(network));
    }
}

static const char *kept(const char *text)
{
    return value_retain(atom_from(text));
}

static void *send_request(struct transport *transport, size_t lane, const struct http_request *request)
{
    const struct connection *connection = (struct connection *)transport;
    struct network *network = connection->network;
    struct exchange *exchange = NEW(exchange);

    (void)lane;
    *exchange = (struct exchange){
        .network = network,
        .callbacks = *request,
        .request = {connection->actor, kept(request->method), kept(request->path),
                    kept(request->content_type),
                    value_retain(atom_from_bytes(request->body, request->length))},
        .arrival = timer_new(network->loop, on_arrival, exchange),
        .departure = timer_new_vital(connection->loop, on_departure, exchange),
        .delivery = timer_new_vital(connection->loop, on_delivery, exchange),
        .timeout = timer_new_vital(connection->loop, on_timeout, exchange),
    };
    map_put(&network->exchanges, exchange, NULL, exchange);
    timer_soon(exchange->departure);
    timer_start(exchange->timeout, request->timeout_ms);
    return exchange;
}

static bool was_sent(const void *handle)
{
    return ((const struct exchange *)handle)->was_sent;
}

static void disconnect(struct transport *transport)
{
    free(transport); /* a client cancels its requests first */
}

struct transport *network_connect(struct network *network, struct loop *loop, const char *actor)
{
    static const struct transport_methods methods = {
        .send = send_request, .cancel = cancel, .was_sent = was_sent, .destroy = disconnect};
    struct connection *connection = NEW(connection);

    *connection = (struct connection){{&methods}, network, loop, actor};
    return &connection->transport;
}

static void wake_watches(void *context, const struct change *change)
{
    const struct network *network = context;

    MAP_EACH (entry, network->exchanges) {
        struct exchange *exchange = entry->value;
        if (exchange->feed && exchange->kind[0] == change->kind[0] &&
            strcmp(exchange->kind, change->kind) == 0)
            await_events(exchange);
    }
}

void network_break_watches(struct network *network)
{
    MAP_EACH (entry, network->exchanges) {
        struct exchange *exchange = entry->value;
        if (!exchange->feed)
            continue;
        feed_free(exchange->feed);
        exchange->feed = NULL;
        exchange->reply = (struct http_reply){.error = "connection reset"};
        timer_start(exchange->delivery, latency_ms(network));
    }
}

size_t network_request_count(const struct network *network)
{
    return network->request_count;
}

struct network *network_new(struct store *store, struct faults *faults)
{
    struct network *network = NEW(network);

    *network = (struct network){.store = store, .loop = store_loop(store), .faults = faults};
    store_observe(store, wake_watches, network);
    return network;
}

void network_free(struct network *network)
{
    for (size_t i = network->exchanges.count; i-- > 0;) {
        struct exchange *exchange = network->exchanges.items[i].value;
        timer_stop(exchange->arrival);
        free_if_unused(exchange);
    }
    ASSERT(network->exchanges.count == 0);
    map_free(&network->exchanges);
    free(network);
}
