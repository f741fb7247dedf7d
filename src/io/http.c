#include "io/http.h"

#include "base/value.h"
#include "io/endpoint.h"

#include <ctype.h>
#include <event2/event.h>
#include <sys/queue.h>

enum {
    MOST_IDLE_CONNECTIONS = 256,
    MOST_KEPT_BYTES = 16 << 10,    /* of an idle transfer's buffers */
    MOST_BYTES_A_TURN = 512 << 10, /* from one connection */
    HANDSHAKES_A_TURN_US = 10 * 1000,
    CONNECT_TIMEOUT_MS = 10 * 1000,
    IDLE_CONNECTION_S = 50, /* load balancers commonly drop them at 60 */
};

/* A set of connections. When they cannot be trusted any more the pool is retired: it takes no new transfers,
 * and is closed after its last. */
struct pool {
    struct http *http;
    CURLM *multi;
    struct timer *timer, *delivery;
    size_t transfer_count;
};

/* It is recycled, with its curl handle and header list. */
struct transfer {
    struct http *http;
    struct pool *pool;
    TAILQ_ENTRY(transfer) link, news_link;
    CURL *handle;
    struct timer *timer;
    struct http_request request; /* only the callbacks and the timeout remain valid */
    struct buffer url, body, received;
    struct curl_slist *headers;
    atom content_type, accept;
    atom_list common_headers; /* what `headers` was made from, with the two above */
    int sends;
    bool has_news;
    const char *abandoned; /* why: a string constant */
    char curl_error[CURL_ERROR_SIZE];
};

TAILQ_HEAD(transfers, transfer);

struct http {
    struct loop *loop;
    struct endpoint *endpoint;
    struct pool *pool; /* NULL until it is needed */
    VEC(struct pool *) pools;
    struct timer *janitor;
    struct transfers active, idle;
    struct transfers with_news; /* streams; their callbacks cannot run inside curl's */
    atom_list common_headers;
    size_t bytes_received;
    int64_t first_handshake_us; /* of the last turn that had any */
    bool is_vital;
};

void http_make_vital(struct http *http)
{
    http->is_vital = true;
}

static struct timer *timer_for(const struct http *http, loop_callback *callback, void *context)
{
    return (http->is_vital ? timer_new_vital : timer_new)(http->loop, callback, context);
}

void url_add_escaped(struct buffer *url, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);

    ASSERT(escaped);
    buffer_add(url, escaped);
    curl_free(escaped);
}

bool is_header_value(const char *text)
{
    while (*text && !iscntrl((unsigned char)*text))
        text++;
    return !*text;
}

void http_reconnect(struct http *http)
{
    http->pool = NULL;
    timer_soon(http->janitor);
}

static void close_retired_pools(void *context)
{
    struct http *http = context;

    for (size_t i = http->pools.count; i-- > 0;) {
        struct pool *pool = http->pools.items[i];
        if (pool == http->pool || pool->transfer_count > 0)
            continue;
        curl_multi_cleanup(pool->multi);
        timer_free(pool->timer);
        timer_free(pool->delivery);
        free(pool);
        VEC_SWAP_OUT(http->pools, i);
    }
}

static void drop_news(struct transfer *transfer)
{
    if (transfer->has_news)
        TAILQ_REMOVE(&transfer->http->with_news, transfer, news_link);
    transfer->has_news = false;
}

static void detach(struct transfer *transfer)
{
    struct http *http = transfer->http;

    curl_multi_remove_handle(transfer->pool->multi, transfer->handle);
    if (--transfer->pool->transfer_count == 0 && transfer->pool != http->pool)
        timer_soon(http->janitor);
    timer_stop(transfer->timer);
    drop_news(transfer);
    TAILQ_REMOVE(&http->active, transfer, link);
}

static void empty_buffer(struct buffer *buffer)
{
    if (buffer->capacity > MOST_KEPT_BYTES)
        buffer_free(buffer);
    else if (buffer->data)
        buffer_set_length(buffer, 0);
}

static void recycle(struct transfer *transfer)
{
    empty_buffer(&transfer->url);
    empty_buffer(&transfer->body);
    empty_buffer(&transfer->received);
    TAILQ_INSERT_HEAD(&transfer->http->idle, transfer, link);
}

void transfer_cancel(struct transfer *transfer)
{
    if (!transfer)
        return;
    detach(transfer);
    recycle(transfer);
}

bool transfer_was_sent(const struct transfer *transfer)
{
    return transfer->sends > 0;
}

static int status_of(const struct transfer *transfer)
{
    long status = 0;

    curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static int64_t retry_after_ms(const struct transfer *transfer)
{
    struct curl_header *header;

    if (curl_easy_header(transfer->handle, "Retry-After", 0, CURLH_HEADER, -1, &header) != CURLHE_OK ||
        !isdigit((unsigned char)header->value[0]))
        return -1;
    long seconds = strtol(header->value, NULL, 10);
    return MIN(seconds, INT32_MAX) * SECOND_MS;
}

static bool is_lasting(CURLcode code)
{
    return code != CURLE_OK && code != CURLE_COULDNT_CONNECT && code != CURLE_OPERATION_TIMEDOUT &&
           code != CURLE_SSL_CONNECT_ERROR && code != CURLE_GOT_NOTHING && code != CURLE_SEND_ERROR &&
           code != CURLE_RECV_ERROR && code != CURLE_PARTIAL_FILE;
}

static void finish(struct transfer *transfer, const char *error, CURLcode code)
{
    bool timed_out = code == CURLE_OPERATION_TIMEDOUT;
    int status = error ? 0 : status_of(transfer);
    struct http_reply reply = {
        .error = error,
        .sends = transfer->sends,
        .timed_out = timed_out,
        .lasting = is_lasting(code),
        .status = status,
        .retry_after_ms = status >= 400 ? retry_after_ms(transfer) : -1,
        .body = error ? "" : buffer_text(&transfer->received),
        .length = error ? 0 : transfer->received.length,
        .storage = error ? NULL : &transfer->received,
    };

    /* When one connection has gone silent the idle ones probably have too, and each would cost a timeout. */
    if (timed_out && transfer->pool == transfer->http->pool)
        http_reconnect(transfer->http);
    detach(transfer);
    transfer->request.done(transfer->request.context, &reply);
    recycle(transfer);
}

static void on_transfer_timeout(void *context)
{
    struct transfer *transfer = context;
    const char *what = transfer->sends > 0 ? "answer" : "connection";

    finish(transfer, atom_format("no %s within %s", what, duration_text(transfer->request.timeout_ms).text),
           CURLE_OPERATION_TIMEDOUT);
}

static atom connection_failure(const struct transfer *transfer)
{
    const char *timing = strstr(transfer->curl_error, " after ");
    long cause = 0;

    curl_easy_getinfo(transfer->handle, CURLINFO_OS_ERRNO, &cause);
    if (!timing || cause == 0)
        return atom_from(transfer->curl_error[0] ? transfer->curl_error : "cannot connect");
    return atom_format("%.*s: %s", (int)(timing - transfer->curl_error), transfer->curl_error,
                       strerror((int)cause));
}

static void deliver(void *context)
{
    struct pool *pool = context;
    struct transfer *transfer;
    int left;

    if (!pool->http->is_vital && loop_is_in_interlude(pool->http->loop)) {
        timer_soon(pool->delivery);
        return;
    }
    while ((transfer = TAILQ_FIRST(&pool->http->with_news))) {
        drop_news(transfer);
        timer_start(transfer->timer, transfer->request.timeout_ms);
        transfer->request.stream(transfer->request.context, &transfer->received);
    }
    for (const CURLMsg *message; (message = curl_multi_info_read(pool->multi, &left));) {
        CURLcode code = message->data.result;
        char *owner;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        transfer = (struct transfer *)owner;

        const char *error = transfer->curl_error[0] ? transfer->curl_error : curl_easy_strerror(code);
        if (code ==
            CURLE_COULDNT_CONNECT) /* curl's text has a timing, which would keep log lines from folding */
            error = connection_failure(transfer);
        if (transfer->abandoned)
            error = transfer->abandoned;
        finish(transfer, code == CURLE_OK ? NULL : error, code);
    }
}

static void on_pool_timer(void *context)
{
    struct pool *pool = context;
    int running;

    curl_multi_socket_action(pool->multi, CURL_SOCKET_TIMEOUT, 0, &running);
    deliver(pool);
}

struct watched_socket {
    struct event *event;
    struct pool *pool;
    const struct transfer *transfer; /* or NULL */
};

/* A handshake can take milliseconds, and dozens come at once. One that is put off is ready in the next turn
 * too. Time counts from a turn's first handshake, so that busy streams cannot keep them all waiting. */
static bool must_give_way(const struct watched_socket *watched)
{
    struct http *http = watched->pool->http;

    if (!watched->transfer || watched->transfer->sends > 0)
        return false;

    int64_t now_us = loop_now_us(http->loop);
    if (http->first_handshake_us < loop_woke_us(http->loop))
        http->first_handshake_us = now_us;
    return now_us - http->first_handshake_us >= HANDSHAKES_A_TURN_US;
}

/* curl reads one TLS record a call, and a watch has a record an event. One a turn would fall behind. */
static void on_socket_ready(evutil_socket_t socket, short what, void *context)
{
    struct pool *pool = ((const struct watched_socket *)context)->pool;
    const size_t *received = &pool->http->bytes_received;
    size_t start = *received, before;
    int ready = (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0), running;

    loop_note_waking(pool->http->loop);
    if (must_give_way(context))
        return;
    do {
        before = *received;
        curl_multi_socket_action(pool->multi, socket, ready, &running);
    } while (*received != before && *received - start < MOST_BYTES_A_TURN &&
             (size_t)running == pool->transfer_count);
    deliver(pool);
}

static int watch_socket(CURL *handle, curl_socket_t socket, int wanted, void *context, void *assigned)
{
    struct pool *pool = context;
    int what = (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0) | EV_PERSIST;
    struct watched_socket *watched = assigned;
    char *owner = NULL;

    if (watched)
        event_free(watched->event);
    if (wanted == CURL_POLL_REMOVE) {
        free(watched);
        return 0;
    }
    watched = watched ? watched : NEW(watched_socket);
    curl_easy_getinfo(handle, CURLINFO_PRIVATE, &owner);
    *watched = (struct watched_socket){
        event_new(loop_base(pool->http->loop), socket, (short)what, on_socket_ready, watched), pool,
        (const struct transfer *)owner};
    event_add(watched->event, NULL);
    curl_multi_assign(pool->multi, socket, watched);
    return 0;
}

static int set_pool_timer(CURLM *multi, long delay_ms, void *context)
{
    struct pool *pool = context;

    (void)multi;
    if (delay_ms < 0)
        timer_stop(pool->timer);
    else
        timer_start(pool->timer, delay_ms);
    return 0;
}

static struct pool *current_pool(struct http *http)
{
    if (endpoint_refresh(http->endpoint))
        http_reconnect(http);
    if (http->pool)
        return http->pool;

    struct pool *pool = http->pool = NEW(pool);
    *pool = (struct pool){http, curl_multi_init(), timer_for(http, on_pool_timer, pool),
                          timer_new(http->loop, deliver, pool), 0};
    ASSERT(pool->multi);
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETDATA, pool);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERFUNCTION, set_pool_timer);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERDATA, pool);
    curl_multi_setopt(pool->multi, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
    curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, (long)MOST_IDLE_CONNECTIONS);
    VEC_PUSH(http->pools, pool);
    return pool;
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    size_t length = size * count;

    if (transfer->received.length + length > HTTP_REPLY_LIMIT) {
        transfer->abandoned = "the reply is larger than 256 MiB";
        _Static_assert(HTTP_REPLY_LIMIT >> 20 == 256, "the message names the limit");
        return CURL_WRITEFUNC_ERROR;
    }
    buffer_append(&transfer->received, data, length);
    transfer->http->bytes_received += length;
    if (transfer->request.stream && !transfer->has_news && status_of(transfer) == 200) {
        transfer->has_news = true;
        TAILQ_INSERT_TAIL(&transfer->http->with_news, transfer, news_link);
    }
    return length;
}

/* curl calls this once it has a connection, and again if it repeats the request on a fresh one. */
// NOLINTNEXTLINE(readability-non-const-parameter): curl's signature
static int before_sending(void *context, char *remote, char *local, int remote_port, int local_port)
{
    struct transfer *transfer = context;

    (void)remote, (void)local, (void)remote_port, (void)local_port;
    if (transfer->request.may_send && !transfer->request.may_send(transfer->request.context)) {
        transfer->abandoned = "the request was withdrawn";
        return CURL_PREREQFUNC_ABORT;
    }
    transfer->sends++;
    return CURL_PREREQFUNC_OK;
}

static struct transfer *transfer_new(struct http *http)
{
    static const struct {
        CURLoption option;
        long value;
    } settings[] = {
        {CURLOPT_NOSIGNAL, 1},
        {CURLOPT_QUICK_EXIT, 1}, /* or cancelling would wait for a slow name lookup */
        {CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1},
        {CURLOPT_PATH_AS_IS, 1},
        {CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS},
        {CURLOPT_MAXAGE_CONN, IDLE_CONNECTION_S},
        {CURLOPT_DNS_CACHE_TIMEOUT, 5},
        {CURLOPT_TCP_KEEPALIVE, 1},
        {CURLOPT_TCP_KEEPIDLE, 15},
        {CURLOPT_TCP_KEEPINTVL, 5},
        {CURLOPT_UPLOAD_BUFFERSIZE, 16 << 10},
    };
    struct transfer *transfer = NEW(transfer);
    CURL *handle = transfer->handle = curl_easy_init();

    ASSERT(handle);
    transfer->http = http;
    transfer->timer = timer_for(http, on_transfer_timeout, transfer);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        curl_easy_setopt(handle, settings[i].option, settings[i].value);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->curl_error);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, transfer);
    endpoint_configure(http->endpoint, handle);
    return transfer;
}

static void transfer_free(struct transfer *transfer)
{
    curl_easy_cleanup(transfer->handle);
    curl_slist_free_all(transfer->headers);
    timer_free(transfer->timer);
    buffer_free(&transfer->url);
    buffer_free(&transfer->body);
    buffer_free(&transfer->received);
    value_release(transfer->content_type);
    value_release(transfer->accept);
    value_release(transfer->common_headers);
    free(transfer);
}

static void set_headers(struct transfer *transfer, atom content_type, atom accept)
{
    const struct http *http = transfer->http;

    if (transfer->headers && transfer->content_type == content_type && transfer->accept == accept &&
        transfer->common_headers == http->common_headers)
        return;
    VALUE_ASSIGN(transfer->content_type, content_type);
    VALUE_ASSIGN(transfer->accept, accept);
    VALUE_ASSIGN(transfer->common_headers, http->common_headers);

    struct curl_slist *headers = curl_slist_append(NULL, "Expect:"); /* a line with no value removes curl's */
    headers = curl_slist_append(headers, atom_format("Content-Type: %s", atom_text(content_type)));
    headers = curl_slist_append(headers, atom_format("Accept: %s", atom_text(accept)));
    if (endpoint_host_header(http->endpoint))
        headers = curl_slist_append(headers, endpoint_host_header(http->endpoint));
    EACH (line, http->common_headers)
        headers = curl_slist_append(headers, line);
    curl_easy_setopt(transfer->handle, CURLOPT_HTTPHEADER, headers);
    curl_slist_free_all(transfer->headers);
    transfer->headers = headers;
}

static void set_request(struct transfer *transfer, const struct http_request *request)
{
    CURL *handle = transfer->handle;
    bool is_get = !request->method || strcmp(request->method, "GET") == 0;

    transfer->request = *request;
    transfer->sends = 0;
    transfer->abandoned = NULL;
    transfer->curl_error[0] = '\0';
    buffer_add(&transfer->url, endpoint_url(transfer->http->endpoint));
    buffer_add(&transfer->url, atom_text(request->path));
    curl_easy_setopt(handle, CURLOPT_URL, transfer->url.data);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, is_get ? NULL : request->method);
    /* Watches and writes hold most of the connections, and get little at a time. */
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, is_get && !request->stream ? 16L << 10 : 4L << 10);
    if (is_get) {
        curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    } else {
        buffer_append(&transfer->body, atom_text(request->body), request->length);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->length);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, buffer_text(&transfer->body));
    }
    set_headers(transfer, atom_from(request->content_type), atom_from(request->accept));
}

struct transfer *http_send(struct http *http, const struct http_request *request)
{
    struct transfer *transfer = TAILQ_FIRST(&http->idle);

    ASSERT(request->timeout_ms > 0);
    if (transfer)
        TAILQ_REMOVE(&http->idle, transfer, link);
    else
        transfer = transfer_new(http);
    TAILQ_INSERT_TAIL(&http->active, transfer, link);
    set_request(transfer, request);
    timer_start(transfer->timer, request->timeout_ms);
    transfer->pool = current_pool(http);
    transfer->pool->transfer_count++;
    ASSERT(curl_multi_add_handle(transfer->pool->multi, transfer->handle) == CURLM_OK);
    return transfer;
}

struct http *http_new(struct loop *loop, const struct http_options *options, struct error *err)
{
    struct endpoint *endpoint = endpoint_new(options, err);

    if (!endpoint)
        return NULL;

    struct http *http = NEW(http);
    http->loop = loop;
    http->endpoint = endpoint;
    http->janitor = timer_new(loop, close_retired_pools, http);
    TAILQ_INIT(&http->active);
    TAILQ_INIT(&http->idle);
    TAILQ_INIT(&http->with_news);
    return http;
}

void http_free(struct http *http)
{
    if (!http)
        return;
    while (!TAILQ_EMPTY(&http->active))
        transfer_cancel(TAILQ_FIRST(&http->active));
    http->pool = NULL;
    close_retired_pools(http);
    for (struct transfer *transfer = TAILQ_FIRST(&http->idle), *next; transfer; transfer = next) {
        next = TAILQ_NEXT(transfer, link);
        transfer_free(transfer);
    }
    VEC_FREE(http->pools);
    timer_free(http->janitor);
    endpoint_free(http->endpoint);
    value_release(http->common_headers);
    free(http);
}

void http_set_headers(struct http *http, const char *const *lines)
{
    struct pointers atoms = {0};

    for (; *lines; lines++)
        pointers_add(&atoms, atom_from(*lines));
    VALUE_ASSIGN(http->common_headers, pointers_to_list(&atoms));
}

bool http_set_certificate(struct http *http, const char *cert_pem, const char *key_pem, struct error *err)
{
    if (!endpoint_set_certificate(http->endpoint, cert_pem, key_pem, err))
        return false;
    http_reconnect(http);
    return true;
}
