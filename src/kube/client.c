#include "kube/client.h"

#include "kube/lanes.h"
#include "kube/sender.h"

enum { MOST_RETRIES = 10, DEFAULT_TIMEOUT_MS = 30 * 1000 };

#define MOST_UNREAD_BYTES ((size_t)32 << 20)

static const char writes_refused[] = "not sent, since this process may not write now";

struct client {
    struct loop *loop;
    struct kubeconfig *config;
    struct transport *transport;
    struct sender sender;
    atom host;
    struct lane_state lanes[LANE_COUNT];
    struct timer *pump;
    struct inbox inbox;
    bool (*allows_writes)(void *context);
    void *guard_context;
    int doubts;
    struct document document, interlude_document;

    struct reply awaited;
    struct document awaited_document;
    bool has_awaited;
};

static struct lane_state *lane_of(const struct call *call)
{
    return &call->client->lanes[call->request.lane];
}

static void withdraw(struct call *call)
{
    if (call->transfer)
        call->client->transport->methods->cancel(call->transfer);
    timer_free(call->retry);
    call->transfer = NULL;
    call->retry = NULL;
    if (call->ticket.flow) /* one whose answer waits in the inbox has left already */
        shares_leave(lane_of(call)->shares, &call->ticket, loop_now_us(call->client->loop));
    call_move(call, NULL);
}

void call_cancel(struct call *call)
{
    if (!call)
        return;
    withdraw(call);
    inbox_drop(&call->client->inbox, &call->mail);
    timer_soon(call->client->pump);
    free(call);
}

bool call_has_left(const struct call *call)
{
    return call->transfer || call->in_doubt || call->was_answered;
}

/* An interlude may come in the middle of another reply's callback, whose document keeps its errors. */
static struct document *document_of(struct client *client)
{
    return loop_is_in_interlude(client->loop) ? &client->interlude_document : &client->document;
}

/* Callbacks can nest, through client_cancel_unsent_writes(), so the document is rewound rather than reset. */
static void hand_over(void *addressee, const struct http_reply *answer)
{
    struct call *call = addressee;
    struct document *document = document_of(call->client);
    struct arena_mark mark = arena_mark(&document->arena);

    inbox_drop(&call->client->inbox, &call->mail);
    if (call->request.done) {
        struct reply reply = reply_from(answer, outcome_of(answer, call->is_write, call->in_doubt), document);
        call->request.done(call->request.context, &reply);
    }
    arena_rewind(&document->arena, mark);
    free(call);
}

static void hand_over_stream(void *addressee, struct buffer *received)
{
    const struct call *call = addressee;

    call->request.stream(call->request.context, received);
}

static void finish(struct call *call, const struct http_reply *answer)
{
    const struct request *request = &call->request;

    withdraw(call);
    call->was_answered = answer->status || answer->sends > 0;
    if (request->lane == LANE_WATCHES || request->stream ||
        (!request->vital && loop_is_in_interlude(call->client->loop)))
        inbox_add_answer(&call->client->inbox, &call->mail, answer);
    else
        hand_over(call, answer);
}

static void finish_unsent(struct call *call, const char *why)
{
    finish(call, &(struct http_reply){.error = why, .lasting = true});
}

static bool is_guarded(const struct call *call)
{
    return call->is_write && call->request.lane != LANE_LEASE;
}

static bool may_send(void *context)
{
    const struct call *call = context;
    const struct client *client = call->client;

    if (!is_guarded(call))
        return true;
    return client->doubts == 0 && (!client->allows_writes || client->allows_writes(client->guard_context));
}

static void enqueue(void *context)
{
    struct call *call = context;

    lane_queue(lane_of(call), call);
    timer_soon(call->client->pump);
}

static bool retry(struct call *call, const struct http_reply *answer)
{
    struct client *client = call->client;

    if (answer->status == 401 && !call->reauthenticated &&
        credentials_rejected(client->sender.credentials, call->sent_us / 1000)) {
        call->reauthenticated = true;
        enqueue(call);
    } else if ((answer->status == 429 || answer->status >= 500) && answer->retry_after_ms >= 0 &&
               !call->request.no_retry && call->retries++ < MOST_RETRIES) {
        call->retry = call->retry ? call->retry : timer_new_vital(client->loop, enqueue, call);
        timer_start(call->retry, MIN(answer->retry_after_ms, LONGEST_RETRY_AFTER_MS));
        call_move(call, &lane_of(call)->delayed);
    } else {
        return false;
    }
    call->in_doubt = outcome_of(answer, call->is_write, call->in_doubt) == OUTCOME_UNKNOWN;
    return true;
}

/* A 429 also says that a budget forbids an eviction, which has nothing to do with the server's load. */
static bool asks_for_less(struct client *client, const struct http_reply *answer)
{
    if (answer->status != 429)
        return answer->status >= 500 && answer->retry_after_ms >= 0;

    struct document *document = document_of(client);
    struct arena_mark mark = arena_mark(&document->arena);
    struct reply reply = reply_from(answer, OUTCOME_REFUSED, document);
    bool is_for_budget = reply_has_cause(&reply, "DisruptionBudget");
    arena_rewind(&document->arena, mark);
    return !is_for_budget;
}

static void pump(void *context);

static void on_answer(void *context, const struct http_reply *answer)
{
    struct call *call = context;
    struct client *client = call->client;
    int64_t now_us = loop_now_us(client->loop);

    call->transfer = NULL;
    call_measure(call, answer, client->host, now_us);
    lane_free_slot(lane_of(call), call, answer, asks_for_less(client, answer), now_us);
    /* Whatever silenced this lane may have silenced them all. */
    if (answer->timed_out && answer->sends > 0 && client->transport->methods->reconnect)
        client->transport->methods->reconnect(client->transport);
    if (!retry(call, answer))
        finish(call, answer);
    pump(client);
}

/* A stream that piles up during long work is ended as the server might end it. Its reader then resumes. */
static void on_stream(void *context, struct buffer *received)
{
    struct call *call = context;
    size_t unread = inbox_add_stream(&call->client->inbox, &call->mail, received);

    if (unread > HTTP_REPLY_LIMIT)
        finish(call, &(struct http_reply){.error = "the stream cannot be read", .sends = 1});
    else if (unread > MOST_UNREAD_BYTES && loop_is_in_interlude(call->client->loop))
        finish(call, &(struct http_reply){.status = 200, .sends = 1, .retry_after_ms = -1});
}

static void transmit(struct call *call)
{
    const struct request *request = &call->request;
    struct transport *transport = call->client->transport;
    struct http_request outgoing = {
        .method = request->method,
        .path = request->path,
        .content_type = request->length > 0 ? request->content_type : NULL,
        .accept = request->accept,
        .body = request->body,
        .length = request->length,
        .timeout_ms = request->timeout_ms,
        .may_send = may_send,
        .stream = request->stream ? on_stream : NULL,
        .done = on_answer,
        .context = call,
    };

    lane_send(lane_of(call), call, loop_now_us(call->client->loop));

    /* Events mostly follow a burst of other requests, whose connections are idle by then. */
    enum lane pool = request->lane == LANE_EVENTS ? LANE_ORDINARY : request->lane;
    call->transfer = transport->methods->send(transport, pool, &outgoing);
}

/* Returns how long the lane must wait for its rate limit, or INT64_MAX. */
static int64_t pump_lane(struct client *client, enum lane which)
{
    struct lane_state *lane = &client->lanes[which];

    /* A callback may queue its request again, so only as many are taken as there were. */
    for (size_t left = lane->queued.count; left > 0; left--) {
        struct call *call = lanes_next(client->lanes, which, loop_now_us(client->loop));
        if (!call)
            break;

        enum credentials_state state = sender_check(&client->sender, client->transport);
        int64_t wait_ms;
        if (!may_send(call))
            finish_unsent(call, writes_refused);
        else if (call->request.is_wanted && !call->request.is_wanted(call->request.context))
            finish_unsent(call, "the request was withdrawn");
        else if (state == CREDENTIALS_FAILED)
            finish_unsent(call, credentials_failure(client->sender.credentials));
        else if (state == CREDENTIALS_PENDING)
            break;
        else if ((wait_ms = limiter_take(&lane->limiter, loop_now_us(client->loop))) > 0)
            return wait_ms;
        else
            transmit(call);
    }
    return INT64_MAX;
}

static void pump(void *context)
{
    struct client *client = context;
    int64_t wait_ms = INT64_MAX;

    timer_stop(client->pump);
    for (enum lane which = 0; which < LANE_COUNT; which++) {
        const struct lane_state *lane = &client->lanes[which];
        int64_t now_us = loop_now_us(client->loop);
        if (lane->shares)
            shares_pass_time(lane->shares, now_us);

        int64_t lane_wait_ms = pump_lane(client, which);
        wait_ms = MIN(wait_ms, lane_wait_ms);
        if (!lane->shares)
            continue;
        lane_publish_metrics(lane);

        int64_t due_us = lanes_next_due_us(client->lanes, which, now_us);
        if (due_us < INT64_MAX)
            wait_ms = MIN(wait_ms, (due_us - now_us) / 1000 + 1);
    }
    if (wait_ms < INT64_MAX && !timer_is_started(client->pump))
        timer_start(client->pump, wait_ms);
}

struct call *client_send(struct client *client, const struct request *request)
{
    struct call *call = call_new(client, *request);

    if (request->timeout_ms <= 0)
        call->request.timeout_ms = client_timeout_ms(client, DEFAULT_TIMEOUT_MS);
    lane_join(lane_of(call), call);
    enqueue(call);
    return call;
}

static void keep_reply(void *context, const struct reply *reply)
{
    struct client *client = context;

    client->awaited = reply_copy(reply, &client->awaited_document);
    client->has_awaited = true;
}

const struct reply *client_wait(struct client *client, const struct request *request)
{
    struct request own = *request;

    own.done = keep_reply;
    own.context = client;
    client_send(client, &own); /* first, since the request may point into the last reply */
    document_reset(&client->awaited_document);
    client->has_awaited = false;
    loop_run_until(client->loop, &client->has_awaited, -1);
    return &client->awaited;
}

void client_guard_writes(struct client *client, bool (*allows)(void *context), void *context)
{
    client->allows_writes = allows;
    client->guard_context = context;
}

void client_doubt(struct client *client, bool begins)
{
    client->doubts += begins ? 1 : -1;
}

static void take_unsent_writes(struct calls *from, struct calls *to)
{
    for (struct call *call = TAILQ_FIRST(&from->list), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        if (is_guarded(call) &&
            !(call->transfer && call->client->transport->methods->was_sent(call->transfer)))
            call_move(call, to);
    }
}

void client_cancel_unsent_writes(struct client *client)
{
    struct calls unsent = {TAILQ_HEAD_INITIALIZER(unsent.list), 0};

    for (struct lane_state *lane = client->lanes; lane < client->lanes + LANE_COUNT; lane++) {
        take_unsent_writes(&lane->in_flight, &unsent);
        take_unsent_writes(&lane->delayed, &unsent);
        take_unsent_writes(&lane->queued, &unsent);
    }
    while (unsent.count > 0)
        finish_unsent(TAILQ_FIRST(&unsent.list), writes_refused);
    timer_soon(client->pump);
}

size_t client_waiting(const struct client *client, enum lane lane)
{
    const struct lane_state *state = &client->lanes[lane];

    return state->queued.count + state->delayed.count;
}

size_t client_waiting_in_line(const struct client *client, enum lane lane)
{
    return shares_waiting_in_line(client->lanes[lane].shares);
}

struct flow_state client_flow(const struct client *client, enum lane lane, atom namespace, atom kind)
{
    return shares_flow(client->lanes[lane].shares, namespace, kind, loop_now_us(client->loop));
}

size_t client_in_flight(const struct client *client, enum lane lane)
{
    return client->lanes[lane].in_flight.count;
}

struct loop *client_loop(const struct client *client)
{
    return client->loop;
}

const struct kubeconfig *client_config(const struct client *client)
{
    return client->config;
}

static atom host_of(const char *url)
{
    const char *start = strstr(url, "://");

    start = start ? start + strlen("://") : url;
    size_t length = strcspn(start, "/?#");
    const char *password_end = memrchr(start, '@', length);
    return password_end ? atom_from_bytes(password_end + 1, length - (size_t)(password_end + 1 - start))
                        : atom_from_bytes(start, length);
}

struct client *client_new(struct loop *loop, struct kubeconfig *config, const struct client_options *options,
                          struct error *err)
{
    struct client *client = NEW(client);
    struct limiter limiter = limiter_make(options->qps != 0 ? options->qps : 50,
                                          options->burst > 0 ? options->burst : 100, loop_now_us(loop));

    client->loop = loop;
    client->config = config;
    client->pump = timer_new_vital(loop, pump, client);
    client->inbox = (struct inbox){.loop = loop, .stream = hand_over_stream, .done = hand_over};
    inbox_open(&client->inbox);
    client->host = value_retain(host_of(config->server));
    client->sender.impersonation = config->impersonation;
    client->sender.user_agent =
        value_retain(atom_format("User-Agent: berth/%s%s%s", BERTH_VERSION, options->component ? " " : "",
                                 atom_text(options->component)));
    lanes_open(client->lanes, options->connections > 0 ? (size_t)options->connections : 32, limiter,
               atom_text(options->component), client->host);
    client->transport = options->transport;
    client->sender.credentials = credentials_new(loop, config, pump, client, err);
    if (client->sender.credentials && !client->transport)
        client->transport = http_transport_new(
            loop, &(struct http_options){config->server, config->proxy_url, config->tls}, LANE_COUNT, err);
    if (!client->sender.credentials || !client->transport) {
        client_free(client);
        return NULL;
    }
    sender_present(&client->sender, client->transport);
    return client;
}

struct client *client_open(struct loop *loop, const struct kubeconfig_options *where,
                           const struct client_options *options, struct error *err)
{
    struct kubeconfig *config = kubeconfig_load(where, err);

    return config ? client_new(loop, config, options, err) : NULL;
}

int64_t client_timeout_ms(const struct client *client, int64_t usual_ms)
{
    return client->config && client->config->request_timeout_ms > 0 ? client->config->request_timeout_ms
                                                                    : usual_ms;
}

static void cancel_all(struct calls *calls)
{
    for (struct call *call = TAILQ_FIRST(&calls->list), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        call_cancel(call);
    }
}

static void cancel_addressee(void *call)
{
    call_cancel(call);
}

void client_free(struct client *client)
{
    if (!client)
        return;
    inbox_close(&client->inbox, cancel_addressee);
    for (struct lane_state *lane = client->lanes; lane < client->lanes + LANE_COUNT; lane++) {
        cancel_all(&lane->queued);
        cancel_all(&lane->delayed);
        cancel_all(&lane->in_flight);
        shares_free(lane->shares);
    }
    if (client->transport)
        client->transport->methods->destroy(client->transport);
    sender_free(&client->sender);
    kubeconfig_free(client->config);
    timer_free(client->pump);
    document_free(&client->document);
    document_free(&client->interlude_document);
    document_free(&client->awaited_document);
    value_release(client->host);
    free(client);
}
