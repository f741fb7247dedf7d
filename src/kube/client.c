#include "kube/client.h"

#include "base/log.h"
#include "io/metrics.h"
#include "kube/credentials.h"
#include "kube/inbox.h"
#include "kube/limiter.h"
#include "kube/reply.h"
#include "kube/transport.h"

#include <sys/queue.h>

enum {
    MOST_RETRIES = 10,
    LONGEST_RETRY_AFTER_MS = 60 * 1000,
    DEFAULT_TIMEOUT_MS = 30 * 1000,
    NOTABLY_SLOW_MS = 2000,
    EVENT_TRICKLE_US = 100 * 1000, /* between events, while other requests keep the server busy */
};

#define MOST_UNREAD_BYTES ((size_t)32 << 20)

static const char writes_refused[] = "not sent, since this process may not write now";

struct calls {
    TAILQ_HEAD(, call) list;
    size_t count;
};

struct call {
    struct ticket ticket; /* first; unused in a lane without shares */
    struct client *client;
    struct calls *place;
    TAILQ_ENTRY(call) link;
    struct request request;
    void *transfer; /* the transport's handle */
    struct timer *retry;
    struct mail mail;
    int64_t sent_us;
    int retries;
    bool is_write, in_doubt, reauthenticated, was_answered;
    char text[]; /* what `request` points at */
};

struct lane_state {
    struct calls queued, delayed, in_flight;
    struct limiter limiter;
    struct shares *shares; /* or NULL */
    int64_t last_sent_us;
    struct series *limits[POOL_COUNT], *held_up;
};

struct client {
    struct loop *loop;
    struct kubeconfig *config;
    struct transport *transport;
    struct credentials *credentials;
    struct credential presented;
    atom host, user_agent;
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

static const double latency_bounds[] = {0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60};
static struct metric requests = {.name = "rest_client_requests_total",
                                 .help = "Requests to the API server, by status code, host and method.",
                                 .type = METRIC_COUNTER,
                                 .labels = {"code", "host", "method"}};
static struct metric latency = {.name = "rest_client_request_duration_seconds",
                                .help = "Time from sending a request to its whole reply, except for watches.",
                                .type = METRIC_HISTOGRAM,
                                .labels = {"host", "verb"},
                                .bucket_count = COUNT_OF(latency_bounds),
                                .bounds = latency_bounds};
static struct metric slot_limit = {
    .name = "berth_request_slots",
    .help = "How many requests may be in flight, for prompt flows and for slow ones.",
    .type = METRIC_GAUGE,
    .labels = {"client", "host", "lane", "pool"}};
static struct metric held_up = {
    .name = "berth_requests_held_up",
    .help = "Requests that wait because their own kind is slow or refused in their namespace.",
    .type = METRIC_GAUGE,
    .labels = {"client", "host", "lane"}};

static struct lane_state *lane_of(const struct call *call)
{
    return &call->client->lanes[call->request.lane];
}

static void move_call(struct call *call, struct calls *to)
{
    if (call->place) {
        TAILQ_REMOVE(&call->place->list, call, link);
        call->place->count--;
    }
    call->place = to;
    if (to) {
        TAILQ_INSERT_TAIL(&to->list, call, link);
        to->count++;
    }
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
    move_call(call, NULL);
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
    struct lane_state *lane = lane_of(call);

    move_call(call, &lane->queued);
    if (lane->shares)
        shares_queue(lane->shares, &call->ticket);
    timer_soon(call->client->pump);
}

static bool retry(struct call *call, const struct http_reply *answer)
{
    struct client *client = call->client;

    if (answer->status == 401 && !call->reauthenticated &&
        credentials_rejected(client->credentials, call->sent_us / 1000)) {
        call->reauthenticated = true;
        enqueue(call);
    } else if ((answer->status == 429 || answer->status >= 500) && answer->retry_after_ms >= 0 &&
               !call->request.no_retry && call->retries++ < MOST_RETRIES) {
        call->retry = call->retry ? call->retry : timer_new_vital(client->loop, enqueue, call);
        timer_start(call->retry, MIN(answer->retry_after_ms, LONGEST_RETRY_AFTER_MS));
        move_call(call, &lane_of(call)->delayed);
    } else {
        return false;
    }
    call->in_doubt = outcome_of(answer, call->is_write, call->in_doubt) == OUTCOME_UNKNOWN;
    return true;
}

static void measure(const struct call *call, const struct http_reply *answer)
{
    const char *host = call->client->host, *method = call->request.method;
    struct short_text code = answer->error ? (struct short_text){"<error>"} : number_text(answer->status);
    int64_t took_us = loop_now_us(call->client->loop) - call->sent_us;

    series_add(metric_series(&requests, LABELS(code.text, host, method)), 1);
    if (!call->request.stream)
        series_observe(metric_series(&latency, LABELS(host, method)), (double)took_us / 1e6);
    log_verbose(6, "Response", "verb", method, "path", call->request.path, "status", code.text,
                "milliseconds", number_text(took_us / 1000).text);
}

static atom flow_kind(const struct request *request, struct path_subject subject)
{
    return atom_format("%s %s", request->method, atom_text(subject.resource));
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

static void free_slot(struct call *call, const struct http_reply *answer)
{
    struct shares *shares = lane_of(call)->shares;
    int64_t now_us = loop_now_us(call->client->loop);
    const char *complaint = NULL;

    if (asks_for_less(call->client, answer)) {
        int64_t wait_ms = MIN(answer->retry_after_ms, LONGEST_RETRY_AFTER_MS);
        shares_throttled(shares, &call->ticket, wait_ms < 0 ? -1 : wait_ms * 1000, now_us);
        complaint = wait_ms < 0 ? "Requests are refused as too many; an admission webhook may be the cause"
                                : "The server asks for fewer requests";
    } else {
        shares_answered(shares, &call->ticket, answer->status / 100 == 2, now_us);
        if (answer->sends > 0 && now_us - call->sent_us >= NOTABLY_SLOW_MS * INT64_C(1000))
            complaint = "Requests are slow; an admission webhook may be the cause";
    }
    if (complaint && log_enabled(0)) { /* a command without a log has its own words for delays */
        struct path_subject subject = path_subject(call->request.path);
        log_warning(complaint, "namespace", subject.namespace, "request", flow_kind(&call->request, subject));
    }
}

static void pump(void *context);

static void on_answer(void *context, const struct http_reply *answer)
{
    struct call *call = context;
    struct client *client = call->client;

    call->transfer = NULL;
    measure(call, answer);
    if (lane_of(call)->shares)
        free_slot(call, answer);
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

    move_call(call, &lane_of(call)->in_flight);
    lane_of(call)->last_sent_us = call->sent_us = loop_now_us(call->client->loop);
    if (lane_of(call)->shares)
        shares_send(lane_of(call)->shares, &call->ticket, call->sent_us);

    /* Events mostly follow a burst of other requests, whose connections are idle by then. */
    enum lane pool = request->lane == LANE_EVENTS ? LANE_ORDINARY : request->lane;
    call->transfer = transport->methods->send(transport, pool, &outgoing);
}

static void present(struct client *client, struct credential credential)
{
    const struct transport_methods *methods = client->transport->methods;
    AUTO(pointers) lines = {0};
    struct error err;

    pointers_add(&lines, client->user_agent);
    if (credential.authorization)
        pointers_add(&lines, credential.authorization);
    for (const char *const *line = client->config->impersonation; line && *line; line++)
        pointers_add(&lines, *line);
    pointers_add(&lines, NULL);
    if (methods->set_headers)
        methods->set_headers(client->transport, (const char *const *)lines.items);
    if (credential.cert_pem && credential.cert_pem != client->presented.cert_pem &&
        methods->set_certificate &&
        !methods->set_certificate(client->transport, credential.cert_pem, credential.key_pem, &err))
        log_error("Cannot use the credential plugin's certificate", "err", err.text);
    VALUE_ASSIGN(client->presented.authorization, credential.authorization);
    VALUE_ASSIGN(client->presented.cert_pem, credential.cert_pem);
}

static enum credentials_state check_credentials(struct client *client)
{
    enum credentials_state state = credentials_check(client->credentials);
    const struct credential *current = credentials_current(client->credentials);

    if (current->authorization != client->presented.authorization ||
        current->cert_pem != client->presented.cert_pem)
        present(client, *current);
    return state;
}

/* Events cost the server almost as much as binds, so they only trickle while binds queue there. */
static struct call *next_call(struct client *client, enum lane which)
{
    struct lane_state *lane = &client->lanes[which];

    if (!lane->shares)
        return TAILQ_FIRST(&lane->queued.list); // NOLINT(clang-analyzer-unix.Malloc): as below
    if (which == LANE_EVENTS && loop_now_us(client->loop) - lane->last_sent_us < EVENT_TRICKLE_US &&
        shares_keep_server_busy(client->lanes[LANE_ORDINARY].shares))
        return NULL;
    return (struct call *)shares_next(lane->shares, loop_now_us(client->loop));
}

/* Returns how long the lane must wait for its rate limit, or INT64_MAX. */
static int64_t pump_lane(struct client *client, enum lane which)
{
    struct lane_state *lane = &client->lanes[which];

    /* A callback may queue its request again, so only as many are taken as there were. */
    for (size_t left = lane->queued.count; left > 0; left--) {
        struct call *call = next_call(client, which);
        if (!call)
            break;

        enum credentials_state state = check_credentials(client);
        int64_t wait_ms;
        if (!may_send(call)) // NOLINT(clang-analyzer-unix.Malloc): finishing a call unlinks it
            finish_unsent(call, writes_refused);
        else if (call->request.is_wanted && !call->request.is_wanted(call->request.context))
            finish_unsent(call, "the request was withdrawn");
        else if (state == CREDENTIALS_FAILED)
            finish_unsent(call, credentials_failure(client->credentials));
        else if (state == CREDENTIALS_PENDING)
            break;
        else if ((wait_ms = limiter_take(&lane->limiter, loop_now_us(client->loop))) > 0)
            return wait_ms;
        else
            transmit(call);
    }
    return INT64_MAX;
}

static void publish_shares(const struct lane_state *lane)
{
    for (enum slot_pool pool = 0; pool < POOL_COUNT; pool++)
        series_set(lane->limits[pool], (double)shares_limit(lane->shares, pool));
    series_set(lane->held_up,
               (double)(lane->queued.count + lane->delayed.count - shares_waiting_in_line(lane->shares)));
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
        publish_shares(lane);

        int64_t due_us = shares_next_due_us(lane->shares, now_us);
        if (which == LANE_EVENTS && lane->queued.count > 0 && now_us < lane->last_sent_us + EVENT_TRICKLE_US)
            due_us = MIN(due_us, lane->last_sent_us + EVENT_TRICKLE_US);
        if (due_us < INT64_MAX)
            wait_ms = MIN(wait_ms, (due_us - now_us) / 1000 + 1);
    }
    if (wait_ms < INT64_MAX && !timer_is_started(client->pump))
        timer_start(client->pump, wait_ms);
}

static struct call *call_new(struct client *client, struct request request)
{
    const char **texts[] = {&request.method, &request.path, &request.content_type, &request.accept};

    request.method = request.method ? request.method : "GET";
    request.content_type = request.content_type ? request.content_type : CONTENT_JSON;
    request.accept = request.accept ? request.accept : CONTENT_JSON;
    request.body = atom_text(request.body);
    request.length = request.length ? request.length : strlen(request.body);
    request.timeout_ms =
        request.timeout_ms > 0 ? request.timeout_ms : client_timeout_ms(client, DEFAULT_TIMEOUT_MS);

    size_t size = request.length;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += strlen(*texts[i]) + 1;

    struct call *call = xcalloc(1, sizeof *call + size);
    char *at = call->text;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        size_t length = strlen(*texts[i]) + 1;
        *texts[i] = memcpy(at, *texts[i], length);
        at += length;
    }
    request.body = memcpy(at, request.body, request.length);
    call->client = client;
    call->request = request;
    call->mail.addressee = call;
    call->is_write = strcmp(request.method, "GET") != 0 && !request.only_asks;
    return call;
}

struct call *client_send(struct client *client, const struct request *request)
{
    struct call *call = call_new(client, *request);

    if (lane_of(call)->shares) {
        struct path_subject subject = path_subject(request->path);
        call->ticket.rank = request->urgent ? -1 : (int64_t)request->rank;
        shares_join(lane_of(call)->shares, &call->ticket, subject.namespace,
                    flow_kind(&call->request, subject));
    }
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
            move_call(call, to);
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

static void open_lanes(struct client *client, const struct client_options *options)
{
    size_t connections = options->connections > 0 ? (size_t)options->connections : 32;
    struct limiter limiter =
        limiter_make(options->qps != 0 ? options->qps : 50, options->burst > 0 ? options->burst : 100,
                     loop_now_us(client->loop));

    for (enum lane which = LANE_ORDINARY; which <= LANE_EVENTS; which++) {
        const char *name = which == LANE_EVENTS ? "events" : "ordinary",
                   *user = atom_text(options->component);
        client->lanes[which] = (struct lane_state){
            .limiter = limiter,
            .shares = shares_new(which == LANE_EVENTS ? (connections + 1) / 2 : connections),
            .limits = {metric_series(&slot_limit, LABELS(user, client->host, name, "prompt")),
                       metric_series(&slot_limit, LABELS(user, client->host, name, "slow"))},
            .held_up = metric_series(&held_up, LABELS(user, client->host, name))};
    }
    for (struct lane_state *lane = client->lanes; lane < client->lanes + LANE_COUNT; lane++) {
        TAILQ_INIT(&lane->queued.list);
        TAILQ_INIT(&lane->delayed.list);
        TAILQ_INIT(&lane->in_flight.list);
    }
}

struct client *client_new(struct loop *loop, struct kubeconfig *config, const struct client_options *options,
                          struct error *err)
{
    struct client *client = NEW(client);

    client->loop = loop;
    client->config = config;
    client->pump = timer_new_vital(loop, pump, client);
    client->inbox = (struct inbox){.loop = loop, .stream = hand_over_stream, .done = hand_over};
    inbox_open(&client->inbox);
    client->host = value_retain(host_of(config->server));
    client->user_agent =
        value_retain(atom_format("User-Agent: berth/%s%s%s", BERTH_VERSION, options->component ? " " : "",
                                 atom_text(options->component)));
    open_lanes(client, options);
    client->transport = options->transport;
    client->credentials = credentials_new(loop, config, pump, client, err);
    if (client->credentials && !client->transport)
        client->transport = http_transport_new(
            loop, &(struct http_options){config->server, config->proxy_url, config->tls}, LANE_COUNT, err);
    if (!client->credentials || !client->transport) {
        client_free(client);
        return NULL;
    }
    present(client, *credentials_current(client->credentials));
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
    credentials_free(client->credentials);
    kubeconfig_free(client->config);
    timer_free(client->pump);
    document_free(&client->document);
    document_free(&client->interlude_document);
    document_free(&client->awaited_document);
    value_release(client->presented.authorization);
    value_release(client->presented.cert_pem);
    value_release(client->host);
    value_release(client->user_agent);
    free(client);
}
