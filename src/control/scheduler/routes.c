#include "control/scheduler/routes.h"

#include "base/work.h"
#include "codec/config/config.h"
#include "control/scheduler/measures.h"

static void serve_health(const char *problem, struct response *response)
{
    response->status = problem ? 500 : 200;
    buffer_add(&response->body, problem ? problem : "ok");
}

static void serve_liveness(void *context, struct response *response)
{
    serve_health(leadership_liveness_problem(((struct scheduler_status *)context)->runtime->leadership),
                 response);
}

static void serve_readiness(void *context, struct response *response)
{
    const struct scheduler_status *status = context;

    serve_health(status->stopping ? "shutting down"
                                  : leadership_readiness_problem(status->runtime->leadership),
                 response);
}

static void serve_configuration(void *context, struct response *response)
{
    const struct scheduler_status *status = context;
    struct json json = {.out = &response->body};

    response->content_type = CONTENT_JSON;
    json_begin_object(&json, NULL);
    config_write_as(status->config, &status->runtime->cluster->features, &json, "componentconfig");
    json_end_object(&json);
}

static void serve_resources(void *context, struct response *response)
{
    if (response_awaits_own_turn(response))
        return;

    AUTO(work) work = work_begin("serving /metrics/resources");
    response->content_type = "text/plain; version=0.0.4; charset=utf-8";
    measure_pod_resources(((struct scheduler_status *)context)->runtime->cluster, &response->body);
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
