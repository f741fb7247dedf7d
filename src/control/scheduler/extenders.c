#include "control/scheduler/extenders.h"

struct extender_call {
    struct extender_link *link;
    atom verb;
    struct extender_reply reply;
    struct transfer *transfer;
};

struct extenders *extenders_new(struct loop *loop, const struct config *config, struct error *err)
{
    struct extenders *extenders = NEW(extenders);

    VEC_EACH (settings, config->extenders) {
        const char *url = atom_text(settings->url_prefix);
        size_t length = strlen(url);
        while (length > 0 && url[length - 1] == '/')
            length--;
        struct http_options options = {
            .url = atom_text(atom_from_bytes(url, length)),
            .tls = {.ca_file = settings->ca_file,
                    .ca_data = settings->ca_pem,
                    .cert_file = settings->cert_file,
                    .cert_data = settings->cert_pem,
                    .key_file = settings->key_file,
                    .key_data = settings->key_pem,
                    .server_name = settings->server_name,
                    .insecure = settings->insecure ||
                                (settings->enable_https && !settings->ca_file && !settings->ca_pem)}};
        struct http *http = http_new(loop, &options, err);
        if (!http) {
            error_wrap(err, "extenders[%zu]", extenders->links.count);
            extenders_free(extenders);
            return NULL;
        }
        VEC_PUSH(extenders->links, (struct extender_link){settings, http, extenders});
    }
    return extenders;
}

void extenders_free(struct extenders *extenders)
{
    if (!extenders)
        return;
    VEC_EACH (link, extenders->links)
        http_free(link->http);
    VEC_FREE(extenders->links);
    free(extenders);
}

size_t extenders_in_flight(const struct extenders *extenders)
{
    return extenders->in_flight;
}

bool extender_manages(const struct extender *settings, const struct pod *pod)
{
    EACH (resource, settings->managed_resources) {
        if (shape_request(pod->shape, resource))
            return true;
    }
    return !settings->managed_resources;
}

bool extenders_advise_on(const struct extenders *extenders, const struct pod *pod)
{
    VEC_EACH (link, extenders->links) {
        const struct extender *settings = link->settings;
        if ((settings->filter_verb || settings->prioritize_verb || settings->preempt_verb) &&
            extender_manages(settings, pod))
            return true;
    }
    return false;
}

struct extender_link *extenders_binder(const struct extenders *extenders, const struct pod *pod)
{
    VEC_EACH (link, extenders->links) {
        if (link->settings->bind_verb && extender_manages(link->settings, pod))
            return link;
    }
    return NULL;
}

struct doc *answer_get(const struct doc *map, const char *key)
{
    DOC_EACH (child, map && map->type == DOC_MAP ? map : NULL) {
        if (strcasecmp(child->key, key) == 0 && child->type != DOC_NULL)
            return child;
    }
    return NULL;
}

atom answer_atom(const struct doc *map, const char *key)
{
    const struct doc *doc = answer_get(map, key);

    return doc ? atom_from(doc->text) : NULL;
}

static struct doc *read_answer(const struct extender_call *call, const struct http_reply *reply,
                               struct document *document, struct error *err)
{
    bool wants_list = call->verb == call->link->settings->prioritize_verb;

    if (reply->error || reply->status != 200) {
        error_set(err, "%s",
                  reply->error ? reply->error : atom_format("it answered with status %d", reply->status));
        return NULL;
    }
    struct doc *answer = json_parse(document, reply->body, reply->length, err);
    if (answer && answer->type != DOC_NULL && answer->type != DOC_MAP &&
        !(wants_list && answer->type == DOC_LIST))
        error_set(err, "its answer is not %s", wants_list ? "a list" : "an object");
    else if (answer_atom(answer, "Error"))
        error_set(err, "%s", answer_atom(answer, "Error"));
    else
        return answer;
    return NULL;
}

static void on_answered(void *context, const struct http_reply *reply)
{
    struct extender_call *call = context;
    struct extender_reply to = call->reply;
    AUTO(document) document = {0};
    struct error err;
    struct doc *answer = read_answer(call, reply, &document, &err);

    /* By position, since its URL may hold a password and this text reaches the pod's status. */
    if (!answer)
        error_wrap(&err, "extender %td, %s", call->link - call->link->all->links.items + 1, call->verb);
    call->link->all->in_flight--;
    free(call);
    to.done(to.context, answer, answer ? NULL : err.text);
}

static bool may_send(void *context)
{
    const struct extender_call *call = context;

    return !call->reply.may_send || call->reply.may_send(call->reply.context);
}

struct extender_call *extender_post(struct extender_link *link, atom verb, const struct buffer *body,
                                    struct extender_reply reply)
{
    struct extender_call *call = NEW(extender_call);

    *call = (struct extender_call){link, verb, reply, NULL};
    call->transfer = http_send(link->http, &(struct http_request){.method = "POST",
                                                                  .path = atom_format("/%s", verb),
                                                                  .content_type = "application/json",
                                                                  .accept = "application/json",
                                                                  .body = body->data,
                                                                  .length = body->length,
                                                                  .timeout_ms = link->settings->timeout_ms,
                                                                  .may_send = may_send,
                                                                  .done = on_answered,
                                                                  .context = call});
    link->all->in_flight++;
    return call;
}

struct extender_call *extender_bind(struct extender_link *link, const struct pod *placed,
                                    struct extender_reply reply)
{
    AUTO(buffer) body = {0};
    struct json json = {.out = &body};

    json_begin_object(&json, NULL);
    json_string(&json, "PodName", placed->meta->name);
    json_string(&json, "PodNamespace", placed->meta->namespace);
    json_string(&json, "PodUID", placed->meta->uid);
    json_string(&json, "Node", placed->node_name);
    json_end_object(&json);
    return extender_post(link, link->settings->bind_verb, &body, reply);
}

void extender_cancel(struct extender_call *call)
{
    if (!call)
        return;
    transfer_cancel(call->transfer);
    call->link->all->in_flight--;
    free(call);
}
