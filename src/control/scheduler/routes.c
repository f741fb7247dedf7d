/* What the scheduler serves over HTTPS. */
#include "codec/config/config.h"
#include "control/scheduler/measures.h"
#include "control/scheduler/state.h"

void collect_queue_metrics(void *scheduler)
{
    measure_queue(&((struct scheduler *)scheduler)->queue);
}

static void serve_health(const char *problem, struct response *response)
{
    response->status = problem ? 500 : 200;
    buffer_add(&response->body, problem ? problem : "ok");
}

static void serve_liveness(void *context, struct response *response)
{
    serve_health(leadership_liveness_problem(((struct scheduler *)context)->leadership), response);
}

static void serve_readiness(void *context, struct response *response)
{
    const struct scheduler *scheduler = context;

    serve_health(scheduler->stopping ? "shutting down" : leadership_readiness_problem(scheduler->leadership),
                 response);
}

static void serve_configuration(void *context, struct response *response)
{
    struct json json = {.out = &response->body};

    response->content_type = CONTENT_JSON;
    json_begin_object(&json, NULL);
    config_write_as(((struct scheduler *)context)->config, &json, "componentconfig");
    json_end_object(&json);
}

static void serve_resources(void *context, struct response *response)
{
    response->content_type = "text/plain; version=0.0.4; charset=utf-8";
    measure_pod_resources(((struct scheduler *)context)->cluster, &response->body);
}

const struct route scheduler_routes[] = {
    {"/healthz", serve_liveness},
    {"/livez", serve_liveness},
    {"/readyz", serve_readiness},
    {"/configz", serve_configuration},
    {"/metrics", serve_metrics},
    {"/metrics/resources", serve_resources},
    {0},
};
