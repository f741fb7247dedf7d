/* The client's own rules, against berth's own server on loopback, which answers only GET. */
#include "support/unit.h"

#include "io/http.h"
#include "io/process.h"
#include "io/serve/serve.h"
#include "kube/client.h"
#include "kube/limiter.h"

#include <event2/event.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct scene {
    struct loop *loop;
    struct server *server;
    struct client *client;
    int permissions; /* how many more times the guard says yes */
    enum outcome outcome;
    bool done;
};

static void echo(void *context, struct response *response)
{
    (void)context;
    buffer_format(&response->body, "%s?%s", response->path, response->query);
}

static void forbid(void *context, struct response *response)
{
    (void)context;
    response->status = 403;
    buffer_add(&response->body, "{\"message\":\"no\",\"reason\":\"Forbidden\","
                                "\"details\":{\"causes\":[{\"reason\":\"NamespaceTerminating\"}]}}");
}

static int start_scene(void **state)
{
    static const struct route routes[] = {{"/api/*", echo}, {"/forbidden", forbid}, {NULL, NULL}};
    struct scene *scene = *state = NEW(scene);
    struct serving_options options = {.bind_address = "127.0.0.1", .plain_http = true};
    struct error err;

    scene->loop = loop_new();
    scene->server = server_new(scene->loop, &options, routes, NULL, &err);
    atom url = atom_format("http://127.0.0.1:%d", server_port(scene->server));
    scene->client = client_open(scene->loop, &(struct kubeconfig_options){.server = url, .component = true},
                                &(struct client_options){0}, &err);
    return scene->client ? 0 : -1;
}

static int end_scene(void **state)
{
    struct scene *scene = *state;

    client_free(scene->client);
    server_free(scene->server);
    loop_free(scene->loop);
    free(scene);
    return 0;
}

TEST(names_stay_text_in_a_path)
{
    const struct scene *scene = *state;
    atom path = path_with_query(api_path(api_resource_of(KIND_POD), "..", "a/b?c", "status"), "k", "x=y&z");
    const struct reply *reply = client_wait(scene->client, &(struct request){.path = path});

    assert_int_equal(reply->outcome, OUTCOME_OK);
    assert_string_equal(reply->body, "/api/v1/namespaces/%2E%2E/pods/a%2Fb%3Fc/status?k=x%3Dy%26z");
}

TEST(a_refusal_has_its_status)
{
    const struct scene *scene = *state;
    const struct reply *reply = client_wait(scene->client, &(struct request){.path = "/forbidden"});

    assert_int_equal(reply->outcome, OUTCOME_REFUSED);
    assert_string_equal(reply->reason, "Forbidden");
    assert_string_equal(reply->message, "no");
    assert_true(reply_has_cause(reply, "NamespaceTerminating"));
    reply = client_wait(scene->client, &(struct request){.path = "/absent"});
    assert_string_equal(reply->message, "the server answered 404: 404 page not found");
}

static bool spend_permission(void *context)
{
    return ((struct scene *)context)->permissions-- > 0;
}

TEST(the_guard_is_asked_again_once_there_is_a_connection)
{
    static const struct {
        const char *name, *method;
        enum lane lane;
        int permissions;
        bool sent;
    } cases[] = {
        {"refused in the queue", "POST", LANE_ORDINARY, 0, false},
        {"refused after connecting", "POST", LANE_ORDINARY, 1, false},
        {"allowed", "POST", LANE_ORDINARY, 2, true},
        {"an event", "POST", LANE_EVENTS, 1, false},
        {"a read", "GET", LANE_ORDINARY, 0, true},
        {"the lease", "PUT", LANE_LEASE, 0, true},
    };
    struct scene *scene = *state;

    client_guard_writes(scene->client, spend_permission, scene);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct request request = {.method = cases[i].method, .path = "/api/", .lane = cases[i].lane};
        scene->permissions = cases[i].permissions;
        const struct reply *reply = client_wait(scene->client, &request);
        if ((reply->status != 0) != cases[i].sent || (reply->outcome != OUTCOME_NOT_SENT) != cases[i].sent)
            fail_msg("%s: outcome %d, %s", cases[i].name, reply->outcome, reply->message);
    }
}

static void note_outcome(void *context, const struct reply *reply)
{
    struct scene *scene = context;

    scene->outcome = reply->outcome;
    scene->done = true;
}

TEST(unsent_writes_can_be_cancelled_and_reads_go_on)
{
    struct scene *scene = *state;
    struct request request = {.path = "/api/", .done = note_outcome, .context = scene};

    client_send(scene->client, &request);
    request.method = "POST";
    client_send(scene->client, &request);
    client_cancel_unsent_writes(scene->client);
    assert_int_equal(scene->outcome, OUTCOME_NOT_SENT);
    assert_int_equal(client_waiting(scene->client, LANE_ORDINARY), 1);
    scene->done = false;
    assert_true(loop_run_until(scene->loop, &scene->done, MINUTE_MS));
    assert_int_equal(scene->outcome, OUTCOME_OK);
}

static void work_for_long(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    loop_note_waking(context);
    usleep(20 * 1000);
}

static void admit_all(void *context, const struct incoming *incoming, struct ssl_st *session)
{
    (void)context, (void)session;
    incoming_verdict(incoming, 200, NULL);
}

static void note_sending(void *context, const struct http_reply *reply)
{
    struct scene *scene = context;

    scene->outcome = reply->error ? OUTCOME_NOT_SENT : OUTCOME_OK;
    scene->done = true;
}

TEST(a_handshake_ends_beside_a_stream_that_fills_every_turn)
{
    struct scene *scene = *state;
    struct error err;
    struct server *secure = server_new_secure(
        scene->loop, &(struct serving_options){.bind_address = "127.0.0.1"},
        (struct authorizer){admit_all, free, NULL}, (const struct route[]){{NULL, NULL}}, NULL, &err);
    assert_non_null(secure);
    struct http_options options = {.url = atom_format("https://127.0.0.1:%d", server_port(secure)),
                                   .tls.insecure = true};
    struct http *http = http_new(scene->loop, &options, &err);
    int stream = eventfd(1, EFD_CLOEXEC);
    struct event *ready =
        event_new(loop_base(scene->loop), stream, EV_READ | EV_PERSIST, work_for_long, scene->loop);

    event_add(ready, NULL);
    http_send(http, &(struct http_request){
                        .path = "/", .timeout_ms = MINUTE_MS, .done = note_sending, .context = scene});
    loop_run_until(scene->loop, &scene->done, -1);
    event_free(ready);
    close(stream);
    http_free(http);
    server_free(secure);
    assert_int_equal(scene->outcome, OUTCOME_OK);
}

TEST(a_write_is_in_doubt_unless_it_is_known_not_to_have_happened)
{
    static const struct {
        const char *name;
        struct http_reply answer;
        bool is_write, in_doubt;
        enum outcome outcome;
    } cases[] = {
        {"no connection", {.error = "x"}, true, false, OUTCOME_NOT_SENT},
        {"no connection for a retry", {.error = "x"}, true, true, OUTCOME_UNKNOWN},
        {"cut reply", {.error = "x", .sends = 1}, true, false, OUTCOME_UNKNOWN},
        {"conflict", {.status = 409, .sends = 1}, true, false, OUTCOME_REFUSED},
        {"conflict, perhaps with itself", {.status = 409, .sends = 2}, true, false, OUTCOME_UNKNOWN},
        {"created at the second try", {.status = 201, .sends = 2}, true, true, OUTCOME_OK},
        {"write timed out", {.status = 504, .sends = 1}, true, false, OUTCOME_UNKNOWN},
        {"read timed out", {.status = 504, .sends = 1}, false, false, OUTCOME_REFUSED},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (outcome_of(&cases[i].answer, cases[i].is_write, cases[i].in_doubt) != cases[i].outcome)
            fail_msg("%s", cases[i].name);
    }
}

TEST(the_bucket_fills_at_its_rate_up_to_its_burst)
{
    struct limiter limiter = limiter_make(10, 2, 0), unlimited = limiter_make(-1, 0, 0);
    static const int64_t steps[][2] = {{0, 0},   {0, 0},    {0, 100},  {50, 50},
                                       {100, 0}, {9000, 0}, {9000, 0}, {9000, 100}};

    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (limiter_take(&limiter, steps[i][0] * 1000) != steps[i][1] || limiter_take(&unlimited, 0) != 0)
            fail_msg("step %zu", i);
    }
}

static void describe_result(void *context, const struct process_result *result)
{
    buffer_format(context, "%s: %.20s", result->succeeded ? "ok" : result->failure, result->output);
}

TEST(a_child_is_followed_to_its_end)
{
    static const struct {
        const char *script, *result;
        int64_t timeout_ms;
    } cases[] = {
        {"printf %s \"$HOME\"", "ok: elsewhere", 0},
        {"printf why >&2; exit 3", "exited with status 3: why", 0},
        {"head -c 3000000 /dev/zero", "ok: ", 0},
        {"sleep 600", "timed out after 20ms: ", 20},
    };
    const struct scene *scene = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(buffer) result = {0};
        struct error err;
        struct process_options options = {
            .arguments = (const char *[]){"sh", "-c", cases[i].script, NULL},
            .environment = (const char *[]){"HOME=elsewhere", NULL},
            .output = PROCESS_CAPTURE_BOTH,
            .timeout_ms = cases[i].timeout_ms,
            .done = describe_result,
            .context = &result,
        };
        assert_non_null(process_start(scene->loop, &options, &err));
        while (result.length == 0)
            loop_turn(scene->loop, SECOND_MS);
        assert_string_equal(result.data, cases[i].result);
    }
}

#define IN_SCENE(test) cmocka_unit_test_setup_teardown(test, start_scene, end_scene)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCENE(names_stay_text_in_a_path),
        IN_SCENE(a_refusal_has_its_status),
        IN_SCENE(the_guard_is_asked_again_once_there_is_a_connection),
        IN_SCENE(unsent_writes_can_be_cancelled_and_reads_go_on),
        IN_SCENE(a_handshake_ends_beside_a_stream_that_fills_every_turn),
        IN_SCENE(a_child_is_followed_to_its_end),
        cmocka_unit_test(a_write_is_in_doubt_unless_it_is_known_not_to_have_happened),
        cmocka_unit_test(the_bucket_fills_at_its_rate_up_to_its_burst),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
