#include "cli/connection.h"

#include "base/clock.h"
#include "base/work.h"
#include "kube/resource.h"
#include "render/progress.h"

enum {
    POLL_MS = 40,
    REFUSAL_PATIENCE_MS = 1000,
    RECOVERY_PATIENCE_MS =
        15 * 1000, /* a server that has just started refuses until it has loaded its rules */
    REPORT_PERIOD_MS = 30 * 1000,
};

static void on_signal(void *context)
{
    struct connection *connection = context;

    connection->interrupted = true;
    if (connection->task)
        task_interrupt(connection->task);
}

static bool server_is_away(struct connection *connection)
{
    atom path = path_with_query(api_path(api_resource_of(KIND_NODE), NULL, NULL, NULL), "limit", "1");
    const struct reply *reply = client_wait(
        connection->client, &(struct request){.path = path, .timeout_ms = 2 * SECOND_MS, .no_retry = true});

    return reply->status == 429 || reply->status >= 500 || (reply->status == 0 && !reply->lasting);
}

static size_t count_objects(const struct cluster *cluster)
{
    size_t count = 0;

    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        count += cluster->objects[kind].count;
    return count;
}

static bool await_sync(struct connection *connection, int64_t began_ms, int64_t patience_ms,
                       struct error *err)
{
    const struct mirror *mirror = connection->runtime->mirror;
    struct observer observer = progress_observer(&(struct progress_printer){0});
    int64_t failing_since_ms = 0, recovered_by_ms = 0, next_report_ms = 0;
    AUTO(work) work = work_begin("listing the cluster");

    for (; !mirror_has_synced(mirror); loop_turn(connection->loop, POLL_MS)) {
        int64_t now_ms = loop_now_ms(connection->loop);

        work_count(count_objects(connection->runtime->cluster), 0, "objects");
        if (connection->interrupted)
            return error_set_code(err, ERROR_INTERRUPTED, "interrupted");
        if (!mirror_error(mirror) || !failing_since_ms)
            failing_since_ms = mirror_error(mirror) ? now_ms : 0;
        if (!failing_since_ms || now_ms - failing_since_ms < REFUSAL_PATIENCE_MS)
            continue;
        error_set(err, "cannot read the cluster: %s", mirror_error(mirror));
        if (now_ms - began_ms >= patience_ms)
            return false;
        if (server_is_away(connection))
            recovered_by_ms = now_ms + RECOVERY_PATIENCE_MS;
        if (now_ms >= recovered_by_ms && mirror_error(mirror) && !mirror_has_synced(mirror))
            return false;
        if (now_ms >= next_report_ms) {
            observer_tell(&observer,
                          (struct news){NEWS_WAITING, .text = "the API server, which does not answer",
                                        .number = now_ms - began_ms});
            next_report_ms = now_ms + REPORT_PERIOD_MS;
        }
        failing_since_ms = 0;
    }
    return true;
}

bool connection_begin(struct connection *connection, const struct kubeconfig_options *where,
                      const char *component, struct error *err)
{
    /* A wave of hundreds of nodes renews the notices on each. */
    const struct client_options limits = {.qps = 200, .burst = 400, .component = component};

    connection->loop = loop_new();
    if (!(connection->client = client_open(connection->loop, where, &limits, err)))
        return false;
    loop_on_stop_signals(connection->loop, on_signal, connection);
    connection->runtime = runtime_new(connection->client);
    runtime_choose_features(connection->runtime, &connection->features);
    return true;
}

bool connection_sync(struct connection *connection, int64_t patience_ms, struct error *err)
{
    runtime_follow(connection->runtime);
    return await_sync(connection, loop_now_ms(connection->loop), patience_ms, err);
}

bool connection_open(struct connection *connection, const struct kubeconfig_options *where, uint64_t followed,
                     int64_t patience_ms, struct error *err)
{
    return connection_begin(connection, where, "drain", err) &&
           connection_follow(connection, followed, patience_ms, err);
}

bool connection_follow(struct connection *connection, uint64_t followed, int64_t patience_ms,
                       struct error *err)
{
    /* Nodes come first, so that they get their slots in order, and ties are broken as they are in --plan. */
    int64_t began_ms = loop_now_ms(connection->loop);
    mirror_need(connection->runtime->mirror, &(struct mirror_needs){.kinds = KIND_BIT(KIND_NODE)});
    if (!connection_sync(connection, patience_ms, err))
        return false;
    mirror_need(connection->runtime->mirror, &(struct mirror_needs){.kinds = followed});
    return await_sync(connection, began_ms, patience_ms, err);
}

void connection_free(struct connection *connection)
{
    runtime_free(connection->runtime);
    client_free(connection->client);
    loop_free(connection->loop);
}

bool connection_run(struct connection *connection, struct task *task)
{
    connection->task = task;
    if (connection->interrupted)
        task_interrupt(task);
    loop_run_until(connection->loop, &task->ended, -1);
    connection->task = NULL;
    return task->succeeded;
}
