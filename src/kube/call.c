#include "kube/call.h"

#include "base/log.h"
#include "io/metrics.h"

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

struct call *call_new(struct client *client, struct request request)
{
    const char **texts[] = {&request.method, &request.path, &request.content_type, &request.accept};

    request.method = request.method ? request.method : "GET";
    request.content_type = request.content_type ? request.content_type : CONTENT_JSON;
    request.accept = request.accept ? request.accept : CONTENT_JSON;
    request.body = atom_text(request.body);
    request.length = request.length ? request.length : strlen(request.body);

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

void call_move(struct call *call, struct calls *to)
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

void call_measure(const struct call *call, const struct http_reply *answer, atom host, int64_t now_us)
{
    const char *method = call->request.method;
    struct short_text code = answer->error ? (struct short_text){"<error>"} : number_text(answer->status);
    int64_t took_us = now_us - call->sent_us;

    series_add(metric_series(&requests, LABELS(code.text, host, method)), 1);
    if (!call->request.stream)
        series_observe(metric_series(&latency, LABELS(host, method)), (double)took_us / 1e6);
    log_verbose(6, "Response", "verb", method, "path", call->request.path, "status", code.text,
                "milliseconds", number_text(took_us / 1000).text);
}
