#include "kube/auth/auth.h"

#include "base/log.h"
#include "base/map.h"
#include "codec/format/format.h"

#include <event2/http.h>
#include <openssl/sha.h>

enum { MOST_WAITING = 64, MOST_REMEMBERED = 1024, REVIEW_TIMEOUT_MS = 10 * 1000 };

/* What the API server said. A token's review has a user if it is good, and an access review if it allows. */
struct answer {
    const struct user *user;
    int64_t expires_ms;
};

/* A request on its way through the gate. */
struct visit {
    struct gate *gate;
    struct evhttp_request *request;
    atom path;
    const struct user *user; /* NULL until it is known */
    atom question;           /* a digest of the review, so that no token is kept */
    struct call *call;
};

struct gate {
    struct client *authenticator, *authorizer; /* either may be NULL */
    struct peers *peers;
    atom_list open_paths;
    int64_t token_ttl_ms, allowed_ttl_ms, denied_ttl_ms;
    struct map answers; /* by question */
    struct map visits;
    gate_verdict *verdict;
    void *context;
};

bool path_matches(const char *pattern, const char *path)
{
    size_t length = strlen(pattern);

    return length > 0 && pattern[length - 1] == '*' ? strncmp(pattern, path, length - 1) == 0
                                                    : strcmp(pattern, path) == 0;
}

static void conclude(struct visit *visit, int status, const char *why)
{
    struct gate *gate = visit->gate;

    map_remove(&gate->visits, visit, NULL);
    call_cancel(visit->call);
    gate->verdict(gate->context, visit->request, status, why);
    value_release(visit->path);
    value_release(visit->user);
    value_release(visit->question);
    free(visit);
}

static void forbid(struct visit *visit, const char *name)
{
    conclude(visit, 403, atom_format("forbidden: User \"%s\" cannot get path \"%s\"", name, visit->path));
}

static void forget_answers(struct gate *gate)
{
    MAP_EACH (entry, gate->answers) {
        value_release(entry->first);
        value_release(((struct answer *)entry->value)->user);
        free(entry->value);
    }
    map_free(&gate->answers);
}

static void remember(struct gate *gate, atom question, const struct user *user, int64_t ttl_ms)
{
    if (gate->answers.count >= MOST_REMEMBERED)
        forget_answers(gate);

    struct answer *answer = map_get(&gate->answers, question, NULL);
    if (!answer)
        map_put(&gate->answers, value_retain(question), NULL, answer = NEW(answer));
    VALUE_ASSIGN(answer->user, user);
    answer->expires_ms = monotonic_ms() + ttl_ms;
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
    struct gate *gate = visit->gate;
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
        remember(gate, visit->question, answer, answer ? gate->allowed_ttl_ms : gate->denied_ttl_ms);
    } else {
        answer = field_bool(status, "authenticated", 0) ? read_user(field_object(status, "user", 0)) : NULL;
        remember(gate, visit->question, answer, gate->token_ttl_ms);
    }
    proceed(visit, answer);
}

static void ask(struct visit *visit, struct client *client, const char *path, const struct buffer *review)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    SHA256((const unsigned char *)review->data, review->length, digest);
    VALUE_ASSIGN(visit->question, atom_from_bytes((const char *)digest, sizeof digest));

    const struct answer *known = map_get(&visit->gate->answers, visit->question, NULL);
    if (known && monotonic_ms() < known->expires_ms)
        proceed(visit, known->user);
    else if (visit->gate->visits.count > MOST_WAITING)
        conclude(visit, 429, "Too many requests are being checked");
    else
        visit->call = client_send(client, &(struct request){.method = "POST",
                                                            .path = path,
                                                            .body = review->data,
                                                            .timeout_ms = REVIEW_TIMEOUT_MS,
                                                            .no_retry = true,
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
    if (!visit->gate->authorizer) {
        proceed(visit, NULL);
        return;
    }
    begin_review(&json, "authorization.k8s.io/v1", "SubjectAccessReview");
    write_user(&json, user);
    json_begin_object(&json, "nonResourceAttributes");
    json_string(&json, "path", visit->path);
    json_string(&json, "verb", "get");
    json_end_object(&json);
    json_end_object(&json);
    json_end_object(&json);
    ask(visit, visit->gate->authorizer, "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review);
}

static void authenticate(struct visit *visit, const char *token)
{
    AUTO(buffer) review = {0};
    struct json json = {.out = &review};

    begin_review(&json, "authentication.k8s.io/v1", "TokenReview");
    json_string(&json, "token", token);
    json_end_object(&json);
    json_end_object(&json);
    ask(visit, visit->gate->authenticator, "/apis/authentication.k8s.io/v1/tokenreviews", &review);
}

static atom bearer_token(const struct evkeyvalq *headers)
{
    static const char scheme[] = "Bearer ";
    const char *value = atom_text(evhttp_find_header(headers, "Authorization"));

    return strncasecmp(value, scheme, strlen(scheme)) == 0 ? trimmed(value + strlen(scheme)) : NULL;
}

static bool is_open(const struct gate *gate, const char *path)
{
    EACH (pattern, gate->open_paths) {
        if (pattern && path_matches(pattern + (pattern[0] == '/'), path + (path[0] == '/')))
            return true;
    }
    return false;
}

void gate_check(struct gate *gate, struct evhttp_request *request, SSL *session, const char *path)
{
    if (is_open(gate, path)) {
        gate->verdict(gate->context, request, 200, NULL);
        return;
    }

    const struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    const struct user *user = peers_identify(gate->peers, session, headers);
    atom token = bearer_token(headers);
    struct visit *visit = NEW(visit);

    *visit = (struct visit){.gate = gate, .request = request, .path = value_retain(atom_from(path))};
    map_put(&gate->visits, visit, NULL, visit);
    if (user)
        authorize(visit, user);
    else if (token && gate->authenticator)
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

struct gate *gate_new(struct loop *loop, const struct serving_options *options, gate_verdict *verdict,
                      void *context, struct error *err)
{
    struct gate *gate = NEW(gate);

    *gate = (struct gate){
        .open_paths = value_retain(options->authorization_always_allow_paths),
        .token_ttl_ms = options->authentication_token_webhook_cache_ttl_ms,
        .allowed_ttl_ms = options->authorization_webhook_cache_authorized_ttl_ms,
        .denied_ttl_ms = options->authorization_webhook_cache_unauthorized_ttl_ms,
        .verdict = verdict,
        .context = context,
    };
    if (open_client(loop, "--authentication-kubeconfig", options->authentication_kubeconfig,
                    &gate->authenticator, err) &&
        open_client(loop, "--authorization-kubeconfig", options->authorization_kubeconfig, &gate->authorizer,
                    err))
        gate->peers = peers_new(gate->authenticator, options, err);
    if (gate->peers)
        return gate;
    gate_free(gate);
    return NULL;
}

void gate_free(struct gate *gate)
{
    if (!gate)
        return;
    while (gate->visits.count > 0)
        conclude(gate->visits.items[0].value, 503, "The server is shutting down");
    forget_answers(gate);
    peers_free(gate->peers);
    client_free(gate->authenticator);
    client_free(gate->authorizer);
    value_release(gate->open_paths);
    free(gate);
}
