#include "kube/rights.h"

#include "base/kept_map.h"

enum { MOST_DESCRIBED = 6 };

const struct right *right_to(const char *verb, struct api_resource resource, const char *subresource,
                             const char *namespace, const char *name)
{
    return right_intern(&(struct right){.verb = atom_from(verb),
                                        .group = atom_from(resource.group),
                                        .resource = subresource
                                                        ? atom_format("%s/%s", resource.plural, subresource)
                                                        : atom_from(resource.plural),
                                        .namespace = atom_from(namespace),
                                        .name = atom_from(name)});
}

const struct right *right_with_loss(const struct right *right, const char *loss)
{
    struct right changed = *right;

    changed.loss = atom_from(loss);
    return right_intern(&changed);
}

atom right_describe(const struct right *right)
{
    AUTO(buffer) text = {0};
    int plural_length = (int)strcspn(right->resource, "/");

    buffer_format(&text, "%s %.*s%s%s%s", right->verb, plural_length, right->resource,
                  right->group ? "." : "", atom_text(right->group), right->resource + plural_length);
    if (right->name)
        buffer_format(&text, " \"%s\"", right->name);
    if (right->namespace)
        buffer_format(&text, " in namespace %s", right->namespace);
    return atom_from(text.data);
}

atom rights_describe(LIST(right) rights)
{
    AUTO(buffer) text = {0};

    for (size_t i = 0; i < MIN(list_count(rights), MOST_DESCRIBED + 1); i++) {
        buffer_separate(&text, ", ");
        buffer_add(&text, i < MOST_DESCRIBED ? right_describe(rights[i]) : "and more");
    }
    return atom_from(text.data);
}

struct review {
    struct client *client;
    struct review_options options;
    struct timer *start;
    struct call *call;
    size_t next;
    const struct right *asked; /* retained, as is the next */
    LIST(right) missing;
    struct kept_map allowed, denied;
};

void review_cancel(struct review *review)
{
    if (!review)
        return;
    call_cancel(review->call);
    timer_free(review->start);
    value_release(review->options.rights);
    value_release(review->asked);
    value_release(review->missing);
    kept_map_free(&review->allowed);
    kept_map_free(&review->denied);
    free(review);
}

static void finish(struct review *review, struct verdicts verdicts)
{
    struct review_options options = review->options;

    verdicts.missing = review->missing;
    review_cancel(review);
    options.done(options.context, &verdicts);
}

static void go_on(void *context);

static void on_reply(void *context, const struct reply *reply)
{
    struct review *review = context;
    struct doc *status = reply->outcome == OUTCOME_OK ? doc_get(reply_doc(reply), "status") : NULL;

    review->call = NULL;
    if (!doc_get(status, "allowed")) {
        finish(review, (struct verdicts){
                           .doubt = atom_from(*reply->message ? reply->message : "the reply has no verdict"),
                           .passing = reply->status == 0 || reply->status == 401 || reply->status == 429 ||
                                      reply->status >= 500});
        return;
    }
    kept_map_add(field_bool(status, "allowed", 0) ? &review->allowed : &review->denied, review->asked);
    go_on(review);
}

static void ask(struct review *review, const struct right *right)
{
    const char *slash = strchr(right->resource, '/');
    AUTO(buffer) body = {0};
    struct json json = {.out = &body};

    json_begin_object(&json, NULL);
    json_string(&json, "apiVersion", "authorization.k8s.io/v1");
    json_string(&json, "kind", "SelfSubjectAccessReview");
    json_begin_object(&json, "spec");
    json_begin_object(&json, "resourceAttributes");
    json_string(&json, "verb", right->verb);
    json_string(&json, "group", atom_text(right->group));
    json_string(&json, "resource", atom_from_bytes(right->resource, strcspn(right->resource, "/")));
    json_string(&json, "subresource", slash ? slash + 1 : "");
    json_string(&json, "namespace", atom_text(right->namespace));
    json_string(&json, "name", atom_text(right->name));
    json_end_object(&json);
    json_end_object(&json);
    json_end_object(&json);
    VALUE_ASSIGN(review->asked, right);
    review->call = client_send(
        review->client, &(struct request){.method = "POST",
                                          .path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                                          .body = body.data,
                                          .lane = LANE_WATCHES,
                                          .timeout_ms = 10 * SECOND_MS,
                                          .only_asks = true,
                                          .done = on_reply,
                                          .context = review});
}

/* Tries the right across the cluster, in its namespace, and as it is. Returns false if it has had to ask. */
static bool judge(struct review *review, const struct right *right)
{
    const struct right forms[] = {
        {right->verb, right->group, right->resource, NULL, NULL, NULL},
        {right->verb, right->group, right->resource, right->namespace, NULL, NULL},
        {right->verb, right->group, right->resource, right->namespace, right->name, NULL}};

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const struct right *form = right_intern(&forms[i]);

        if (kept_map_has(&review->allowed, form))
            return true;
        if (!kept_map_has(&review->denied, form)) {
            ask(review, form);
            return false;
        }
    }
    if (!list_has(review->missing, right))
        VALUE_ASSIGN(review->missing, list_with(review->missing, right));
    return true;
}

static void go_on(void *context)
{
    struct review *review = context;
    const struct review_options *options = &review->options;

    for (; review->next < list_count(options->rights) &&
           (options->enough == 0 || list_count(review->missing) < options->enough);
         review->next++) {
        if (!judge(review, options->rights[review->next]))
            return;
    }
    finish(review, (struct verdicts){0});
}

struct review *review_start(struct client *client, const struct review_options *options)
{
    struct review *review = NEW(review);

    *review = (struct review){
        .client = client, .options = *options, .start = timer_new(client_loop(client), go_on, review)};
    value_retain(options->rights);
    timer_soon(review->start);
    return review;
}

struct waiter {
    struct verdicts verdicts;
    bool done;
};

static void keep_verdicts(void *context, const struct verdicts *verdicts)
{
    *(struct waiter *)context = (struct waiter){*verdicts, true};
    value_retain(verdicts->missing);
    value_retain(verdicts->doubt);
}

struct verdicts review_now(struct client *client, LIST(right) rights)
{
    struct waiter waiter = {0};

    review_start(client,
                 &(struct review_options){.rights = rights, .done = keep_verdicts, .context = &waiter});
    loop_run_until(client_loop(client), &waiter.done, -1);
    value_release(waiter.verdicts.missing);
    value_release(waiter.verdicts.doubt);
    return waiter.verdicts;
}
