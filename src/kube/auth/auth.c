#include "kube/auth/auth.h"

#include "base/log.h"
#include "base/map.h"
#include "codec/format/format.h"
#include "kube/auth/client_certs.h"

#include <event2/http.h>
#include <openssl/sha.h>

enum { MOST_WAITING = 64, MOST_REMEMBERED = 1024, REVIEW_TIMEOUT_MS = 10 * 1000 };

/* What the API server said. A token's review has a user if it is good, and an access review if it allows. */
struct answer {
    const struct user *user;
    int64_t expires_ms;
};

/* A request that awaits its verdict. */
struct visit {
    struct auth *auth;
    struct incoming incoming;
    const struct user *user; /* NULL until it is known */
    atom question;           /* a digest of the review, so that no token is kept */
    struct call *call;
};

struct auth {
    struct loop *loop;
    struct client *authenticator, *authorizer; /* either may be NULL */
    struct client_certs *certs;
    atom_list open_paths;
    int64_t token_ttl_ms, allowed_ttl_ms, denied_ttl_ms;
    struct map answers; /* by question */
    struct map visits;
};

static void conclude(struct visit *visit, int status, const char *why)
{
    struct auth *auth = visit->auth;

    map_remove(&auth->visits, visit, NULL);
    call_cancel(visit->call);
    incoming_verdict(&visit->incoming, status, why);
    value_release(visit->user);
    value_release(visit->question);
    free(visit);
}

static void forbid(struct visit *visit, const char *name)
{
    conclude(visit, 403,
             atom_format("forbidden: User \"%s\" cannot get path \"%s\"", name, visit->incoming.path));
}

static void forget_answers(struct auth *auth)
{
    MAP_EACH (entry, auth->answers) {
        value_release(entry->first);
        value_release(((struct answer *)entry->value)->user);
        free(entry->value);
    }
    map_free(&auth->answers);
}

static void remember(struct auth *auth, atom question, const struct user *user, int64_t ttl_ms)
{
    if (auth->answers.count >= MOST_REMEMBERED)
        forget_answers(auth);

    struct answer *answer = map_get(&auth->answers, question, NULL);
    if (!answer)
        map_put(&auth->answers, value_retain(question), NULL, answer = NEW(answer));
    VALUE_ASSIGN(answer->user, user);
    answer->expires_ms = loop_now_ms(auth->loop) + ttl_ms;
}

static void authorize(struct visit *visit, const struct user *user);

static void proceed(struct visit *visit, const struct user *answer)
{
    if (!visit->user && answer)
        authorize(visit, answer);
    else if (!visit->user)
        conclude(visit, 401, "Unauthorized");
    else if (answer)
        conclude(visit, 200, NULL);
    else
        forbid(visit, visit->user->name);
}

static const struct user *read_user(struct doc *user)
{
    struct doc *extras = field_object(user, "extra", 0);
    struct pointers extra = {0};

    DOC_EACH (values, extras) {
        DOC_EACH (value, values)
            pointers_add(&extra, label_intern(&(struct label){atom_from(values->key), doc_atom(value)}));
    }

    struct user read = {field_atom(user, "username", 0), field_atom(user, "uid", 0),
                        field_atoms(user, "groups", 0), pointers_to_list(&extra)};
    return read.name ? user_intern(&read) : NULL;
}

static void on_reviewed(void *context, const struct reply *reply)
{
    struct visit *visit = context;
    struct auth *auth = visit->auth;
    struct doc *status = reply->outcome == OUTCOME_OK ? field_object(reply_doc(reply), "status", 0) : NULL;
    const struct user *answer;

    visit->call = NULL;
    if (!status) {
        log_error("Cannot check a request with the API server", "review",
                  visit->user ? "SubjectAccessReview" : "TokenReview", "err", reply->message);
        conclude(visit, visit->user ? 500 : 401, visit->user ? "Authorization error" : "Unauthorized");
        return;
    }
    if (visit->user) {
        answer = field_bool(status, "allowed", 0) && !field_bool(status, "denied", 0) ? visit->user : NULL;
        remember(auth, visit->question, answer, answer ? auth->allowed_ttl_ms : auth->denied_ttl_ms);
    } else {
        answer = field_bool(status, "authenticated", 0) ? read_user(field_object(status, "user", 0)) : NULL;
        remember(auth, visit->question, answer, auth->token_ttl_ms);
    }
    proceed(visit, answer);
}

static void ask(struct visit *visit, struct client *client, const char *path, const struct buffer *review)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    SHA256((const unsigned char *)review->data, review->length, digest);
    VALUE_ASSIGN(visit->question, atom_from_bytes((const char *)digest, sizeof digest));

    const struct answer *known = map_get(&visit->auth->answers, visit->question, NULL);
    if (known && loop_now_ms(visit->auth->loop) < known->expires_ms)
        proceed(visit, known->user);
    else if (visit->auth->visits.count > MOST_WAITING)
        conclude(visit, 429, "Too many requests are being checked");
    else
        visit->call = client_send(client, &(struct request){.method = "POST",
                                                            .path = path,
                                                            .body = review->data,
                                                            .timeout_ms = REVIEW_TIMEOUT_MS,
                                                            .no_retry = true,
                                                            .vital = true,
                                                            .done = on_reviewed,
                                                            .context = visit});
}

static void begin_review(struct json *json, const char *api_version, const char *kind)
{
    json_begin_object(json, NULL);
    json_string(json, "apiVersion", api_version);
    json_string(json, "kind", kind);
    json_begin_object(json, "spec");
}

static void write_user(struct json *json, const struct user *user)
{
    AUTO(map) written = {0};

    json_string(json, "user", user->name);
    json_string(json, "uid", atom_text(user->uid));
    json_begin_array(json, "groups");
    EACH (group, user->groups)
        json_string(json, NULL, atom_text(group));
    if (!list_has(user->groups, ATOM("system:authenticated")))
        json_string(json, NULL, "system:authenticated");
    json_end_array(json);
    json_begin_object(json, "extra");
    EACH (first, user->extra) {
        if (map_add(&written, first->key, NULL, 1) > 1)
            continue;
        json_begin_array(json, atom_text(first->key));
        EACH (pair, user->extra) {
            if (pair->key == first->key)
                json_string(json, NULL, atom_text(pair->value));
        }
        json_end_array(json);
    }
    json_end_object(json);
}

static void authorize(struct visit *visit, const struct user *user)
{
    AUTO(buffer) review = {0};
    struct json json = {.out = &review};

    if (user->name == ATOM("system:anonymous")) {
        forbid(visit, user->name);
        return;
    }
    VALUE_ASSIGN(visit->user, user);
    if (list_has(user->groups, ATOM("system:masters"))) {
        proceed(visit, user);
        return;
    }
    if (!visit->auth->authorizer) {
        proceed(visit, NULL);
        return;
    }
    begin_review(&json, "authorization.k8s.io/v1", "SubjectAccessReview");
    write_user(&json, user);
    json_begin_object(&json, "nonResourceAttributes");
    json_string(&json, "path", visit->incoming.path);
    json_string(&json, "verb", "get");
    json_end_object(&json);
    json_end_object(&json);
    json_end_object(&json);
    ask(visit, visit->auth->authorizer, "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review);
}

static void authenticate(struct visit *visit, const char *token)
{
    AUTO(buffer) review = {0};
    struct json json = {.out = &review};

    begin_review(&json, "authentication.k8s.io/v1", "TokenReview");
    json_string(&json, "token", token);
    json_end_object(&json);
    json_end_object(&json);
    ask(visit, visit->auth->authenticator, "/apis/authentication.k8s.io/v1/tokenreviews", &review);
}

static atom bearer_token(const struct evkeyvalq *headers)
{
    static const char scheme[] = "Bearer ";
    const char *value = atom_text(evhttp_find_header(headers, "Authorization"));

    return strncasecmp(value, scheme, strlen(scheme)) == 0 ? trimmed(value + strlen(scheme)) : NULL;
}

static bool is_open(const struct auth *auth, const char *path)
{
    EACH (pattern, auth->open_paths) {
        if (pattern && path_matches(pattern + (pattern[0] == '/'), path + (path[0] == '/')))
            return true;
    }
    return false;
}

static void check(void *context, const struct incoming *incoming, SSL *session)
{
    struct auth *auth = context;

    if (is_open(auth, incoming->path)) {
        incoming_verdict(incoming, 200, NULL);
        return;
    }

    const struct user *user = client_certs_identify(auth->certs, session, incoming->headers);
    atom token = bearer_token(incoming->headers);
    struct visit *visit = NEW(visit);

    *visit = (struct visit){.auth = auth, .incoming = *incoming};
    map_put(&auth->visits, visit, NULL, visit);
    if (user)
        authorize(visit, user);
    else if (token && auth->authenticator)
        authenticate(visit, token);
    else if (SSL_get0_peer_certificate(session))
        proceed(visit, NULL);
    else
        forbid(visit, "system:anonymous");
}

/* With no file the pod's service account is used, and outside a pod there is no client. */
static bool open_client(struct loop *loop, const char *flag, const char *path, struct client **client,
                        struct error *err)
{
    struct kubeconfig *config =
        kubeconfig_load(&(struct kubeconfig_options){.path = path, .component = true}, err);

    if (!config && !*atom_text(path)) {
        log_warning("Requests that need the API server to check them will be refused", "missing", flag);
        return true;
    }
    if (config)
        *client = client_new(
            loop, config,
            &(struct client_options){.qps = 200, .burst = 400, .connections = 8, .component = "serving"},
            err);
    return *client || error_wrap(err, "%s", flag);
}

static void auth_free(void *context)
{
    struct auth *auth = context;

    while (auth->visits.count > 0)
        conclude(auth->visits.items[0].value, 503, "The server is shutting down");
    forget_answers(auth);
    client_certs_free(auth->certs);
    client_free(auth->authenticator);
    client_free(auth->authorizer);
    value_release(auth->open_paths);
    free(auth);
}

bool auth_new(struct loop *loop, const struct auth_options *options, struct authorizer *authorizer,
              struct error *err)
{
    struct auth *auth = NEW(auth);

    *auth = (struct auth){
        .loop = loop,
        .open_paths = value_retain(options->authorization_always_allow_paths),
        .token_ttl_ms = options->authentication_token_webhook_cache_ttl_ms,
        .allowed_ttl_ms = options->authorization_webhook_cache_authorized_ttl_ms,
        .denied_ttl_ms = options->authorization_webhook_cache_unauthorized_ttl_ms,
    };
    if (open_client(loop, "--authentication-kubeconfig", options->authentication_kubeconfig,
                    &auth->authenticator, err) &&
        open_client(loop, "--authorization-kubeconfig", options->authorization_kubeconfig, &auth->authorizer,
                    err))
        auth->certs = client_certs_new(auth->authenticator, options, err);
    if (!auth->certs) {
        auth_free(auth);
        return false;
    }
    *authorizer = (struct authorizer){check, auth_free, auth};
    return true;
}

static bool check_review(struct client *client, struct api_resource reviews, LIST(right) *missing,
                         struct error *err)
{
    if (!client)
        return true;

    const struct right *needed = right_with_loss(right_to("create", reviews, NULL, NULL, NULL),
                                                 "/metrics is refused to service accounts");
    struct verdicts verdicts = review_now(client, list_with(NULL, needed));
    EACH (right, verdicts.missing)
        VALUE_ASSIGN(*missing, list_with(*missing, right));
    return !verdicts.doubt ||
           error_set(err, "checking the right to create %s: %s", reviews.plural, verdicts.doubt);
}

bool auth_check(struct loop *loop, const struct auth_options *options, LIST(right) *missing,
                struct error *err)
{
    static const struct api_resource tokens = {.group = "authentication.k8s.io", .plural = "tokenreviews"},
                                     access = {.group = "authorization.k8s.io",
                                               .plural = "subjectaccessreviews"};
    struct authorizer authorizer;

    if (!auth_new(loop, options, &authorizer, err))
        return false;

    struct auth *auth = authorizer.context;
    bool answered = check_review(auth->authenticator, tokens, missing, err) &&
                    check_review(auth->authorizer, access, missing, err);
    auth_free(auth);
    return answered;
}
