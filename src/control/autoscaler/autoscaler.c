/* When decisions are made. */
#include "control/autoscaler/autoscaler.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/work.h"
#include "codec/objects/objects.h"
#include "control/autoscaler/candidates.h"
#include "control/autoscaler/config_map.h"
#include "control/autoscaler/device_memory.h"
#include "control/autoscaler/grow.h"
#include "control/autoscaler/removal.h"
#include "control/autoscaler/report.h"
#include "control/autoscaler/reservations.h"
#include "control/autoscaler/shrink.h"
#include "control/autoscaler/status.h"
#include "control/autoscaler/swaps.h"
#include "control/hold_keeper.h"
#include "kube/watch/watch.h"

enum {
    TICK_MS = 100, /* while anything is under way */
    WAIT_MS = 200, /* between looks at whether it may act yet */
    STOP_TIMEOUT_MS = 2000,
    BATCH_WINDOWS = 10,
};

/* Rights that an autoscaler installed from an older deploy/autoscaler lacks. */
#define DISPENSABLE_KINDS (KIND_BIT(KIND_DEPLOYMENT) | KIND_BIT(KIND_PRIORITY_CLASS))

struct autoscaler {
    struct scaling scaling;
    struct controller controller;
    struct scaling_clearance survey;
    struct candidates candidates;
    struct reservations reservations;
    struct device_memory device_memory;
    struct requests requests;
    struct buffers buffers;
    struct informer *priority_informer;
    LIST(group_priority) priorities; /* retained */
    struct random random;
    int64_t batch_started_ms, batch_ends_ms; /* of pending pods, which are better decided together */
    bool surveyed, acting, stopping;
};

static bool is_demand(const struct autoscaler *autoscaler, const void *object)
{
    if (object && KIND_BIT(meta_of(object)->kind) & GANG_KINDS)
        return ((const struct pod_group *)object)->min_resources != NULL;
    return object && meta_of(object)->kind == KIND_POD &&
           scale_is_demand(&autoscaler->scaling.options->scale, object);
}

static void on_cluster_changed(void *context, const void *before, const void *after)
{
    struct autoscaler *autoscaler = context;
    int64_t window_ms = autoscaler->scaling.options->batch_window_ms;

    removals_observe(&autoscaler->scaling, before, after);
    if (!before && meta_of(after)->kind == KIND_NODE && autoscaler->scaling.history.consignments)
        scaling_scan_within(&autoscaler->scaling, 0); /* its holds must be there before it is ready */
    if (!autoscaler->acting || !is_demand(autoscaler, after) || is_demand(autoscaler, before))
        return;
    int64_t now_ms = scaling_now_ms(&autoscaler->scaling);
    if (!autoscaler->batch_started_ms)
        autoscaler->batch_started_ms = now_ms;
    autoscaler->batch_ends_ms =
        MIN(now_ms + window_ms, autoscaler->batch_started_ms + BATCH_WINDOWS * window_ms);
}

static void on_provider_changed(void *context)
{
    struct scaling *scaling = context;

    scaling_scan_within(scaling, scaling->options->batch_window_ms);
}

static void on_priorities(void *context, struct doc *config_map)
{
    struct autoscaler *autoscaler = context;
    LIST(group_priority) priorities = decode_group_priorities(config_map);

    if (config_map->document->failed)
        log_warning("Keeping the last priorities", "configMap", PRIORITIES_CONFIG_MAP, "err",
                    config_map->document->error.text);
    else
        VALUE_ASSIGN(autoscaler->priorities, priorities);
}

static void on_priorities_deleted(void *context, atom namespace, atom name)
{
    struct autoscaler *autoscaler = context;

    (void)namespace, (void)name;
    VALUE_ASSIGN(autoscaler->priorities, NULL);
}

const char *autoscaler_readiness_problem(const struct autoscaler *autoscaler)
{
    const char *problem = leadership_readiness_problem(autoscaler->scaling.runtime->leadership);

    if (!problem && !provider_is_fresh(autoscaler->scaling.provider))
        problem = "the machines are not known, or not lately";
    if (!problem && autoscaler->priority_informer && !informer_has_synced(autoscaler->priority_informer))
        problem = "the priority expander's ConfigMap has not been read";
    if (!problem && autoscaler->scaling.hold_keeper && !hold_keeper_is_known(autoscaler->scaling.hold_keeper))
        problem = "the scheduler's Lease has not been read";
    if (!problem && !requests_are_known(&autoscaler->requests))
        problem = "the ProvisioningRequests or PodTemplates have not been read";
    if (!problem && !buffers_are_known(&autoscaler->buffers))
        problem = "the CapacityBuffers have not been read";
    return problem;
}

const char *autoscaler_liveness_problem(const struct autoscaler *autoscaler)
{
    return leadership_liveness_problem(autoscaler->scaling.runtime->leadership);
}

static void pause_scaling(struct autoscaler *autoscaler, const char *why)
{
    if (autoscaler->acting && !autoscaler->stopping)
        log_warning("Scaling is paused", "reason", why);
    autoscaler->acting = false;
    autoscaler->batch_started_ms = autoscaler->scaling.scan_due_ms = 0;
    kept_map_free(&autoscaler->scaling.history.unneeded);
    if (autoscaler->scaling.swap.stage == SWAP_LOOKING)
        autoscaler->scaling.swap.since_ms = 0;
}

static void decide(struct autoscaler *autoscaler, const struct node_groups *groups)
{
    struct scaling *scaling = &autoscaler->scaling;
    const struct loop *loop = scaling->runtime->loop;
    int64_t started_us = loop_now_us(loop);
    enum swapping swapping = swaps_prepare(scaling);
    AUTO(scale_plan) plan = scale_plan_make(
        &(struct scale_request){.cluster = scaling->runtime->cluster,
                                .groups = groups,
                                .options = &scaling->options->scale,
                                .history = &scaling->history,
                                .provisioning = &autoscaler->requests.known,
                                .priorities = autoscaler->priorities,
                                .unknown_kinds = scaling->runtime->cluster->unknown_kinds & DEVICE_KINDS,
                                .holds_kept = scaling_holds_are_kept(scaling),
                                .swapping = swapping,
                                .swap_cursor = scaling->swap.cursor,
                                .now_s = loop_unix_s(loop),
                                .random = &autoscaler->random});

    scaling->halted = plan.halted != NULL;
    VEC_EACH (group, plan.groups) {
        if (group->sampled)
            kept_map_put(&scaling->history.templates, group->group->id, NULL, group->template);
    }
    if (growth_notice_failures(scaling, &plan)) { /* so the plan may count on a group that has failed */
        scaling_scan_within(scaling, 0);
        return;
    }
    report_plan(scaling, &plan, loop_now_us(loop) - started_us);
    shrink_review(scaling, &plan);
    growth_apply(scaling, &plan);
    reservations_update(&autoscaler->reservations, scaling);
    shrink_apply(scaling, &plan);
    swaps_review(scaling, &plan);
    candidates_update(&autoscaler->candidates, scaling, &plan);
    requests_answer(&autoscaler->requests, &plan);
    buffers_report(&autoscaler->buffers, &plan);
    status_write(scaling, &plan);
    device_memory_update(&autoscaler->device_memory, &plan);
    if (plan.retry_in_ms)
        scaling_scan_within(scaling, plan.retry_in_ms);
}

static void scan(struct autoscaler *autoscaler)
{
    struct scaling *scaling = &autoscaler->scaling;
    AUTO(work) work = work_begin("planning the scaling");
    AUTO(node_groups) groups = scaling_find_groups(scaling);

    autoscaler->batch_started_ms = 0;
    scaling->scan_due_ms = INT64_MAX;
    if (!autoscaler->acting)
        log_info(scaling->options->watch_only ? "Watching" : "Scaling", "groups",
                 number_text((int64_t)groups.count).text);
    autoscaler->acting = true;
    if (growth_is_unsettled(scaling, &groups)) {
        scaling_scan_within(scaling, WAIT_MS / 4);
        return;
    }
    scaling_scan_within(scaling, scaling->options->scan_interval_ms);
    group_states_prune(scaling, &groups);
    groups_end_backoffs(scaling);
    decide(autoscaler, &groups);
}

static int64_t scan_due_ms(const struct autoscaler *autoscaler)
{
    return autoscaler->batch_started_ms ? autoscaler->batch_ends_ms : autoscaler->scaling.scan_due_ms;
}

static int64_t wait(void *context, int64_t now_ms)
{
    const char *problem = autoscaler_readiness_problem(context);

    pause_scaling(context, problem ? problem : "the lease has not been renewed");
    return now_ms + WAIT_MS;
}

static int64_t step(void *context, int64_t now_ms)
{
    struct autoscaler *autoscaler = context;

    if (autoscaler->stopping || autoscaler_readiness_problem(autoscaler))
        return wait(autoscaler, now_ms);
    if (!autoscaler->surveyed &&
        !(autoscaler->surveyed = survey_rights(&autoscaler->survey, &autoscaler->scaling)))
        return now_ms + WAIT_MS;
    if (!device_memory_load(&autoscaler->device_memory))
        return now_ms + WAIT_MS;
    if (now_ms >= scan_due_ms(autoscaler))
        scan(autoscaler);
    removals_step(&autoscaler->scaling);
    candidates_step(&autoscaler->candidates);
    reservations_step(&autoscaler->reservations);

    bool busy = autoscaler->scaling.removals.count + autoscaler->candidates.changes.count +
                    autoscaler->reservations.by_node.count >
                0;
    return MIN(scan_due_ms(autoscaler), busy ? now_ms + TICK_MS : INT64_MAX);
}

static void on_won(void *context)
{
    struct autoscaler *autoscaler = context;

    provider_catch_up(autoscaler->scaling.provider);
    requests_catch_up(&autoscaler->requests);
    buffers_catch_up(&autoscaler->buffers);
    if (autoscaler->priority_informer)
        informer_catch_up(autoscaler->priority_informer);
}

static struct fitness fitness(void *context)
{
    return provider_fitness(((const struct autoscaler *)context)->scaling.provider);
}

static void drop_work(struct autoscaler *autoscaler)
{
    removals_abandon(&autoscaler->scaling);
    candidates_free(&autoscaler->candidates);
    reservations_free(&autoscaler->reservations);
    swaps_forget(&autoscaler->scaling);
}

static void abandon(void *context)
{
    struct autoscaler *autoscaler = context;

    if (autoscaler->scaling.management != autoscaler->scaling.runtime->client)
        client_cancel_unsent_writes(autoscaler->scaling.management);
    drop_work(autoscaler);
    pause_scaling(autoscaler, "the lease was lost, or the cluster was restored");
}

static bool may_write(void *context)
{
    const struct scaling *scaling = context;

    return !scaling->options->watch_only && runtime_holds_lease(scaling->runtime);
}

static void follow_priorities(struct autoscaler *autoscaler)
{
    struct informer_options options = {.collection =
                                           config_map_collection(&autoscaler->scaling, PRIORITIES_CONFIG_MAP),
                                       .updated = on_priorities,
                                       .deleted = on_priorities_deleted,
                                       .context = autoscaler};

    autoscaler->priority_informer = informer_new(autoscaler->scaling.runtime->client, &options);
}

struct autoscaler *autoscaler_new(struct runtime *runtime, struct client *management,
                                  const struct autoscaler_options *options, struct error *err)
{
    struct autoscaler *autoscaler = NEW(autoscaler);
    struct scaling *scaling = &autoscaler->scaling;

    *autoscaler =
        (struct autoscaler){.scaling = {.options = options, .runtime = runtime, .management = management},
                            .controller = {.needs = {.kinds = EVACUATION_KINDS & ~DISPENSABLE_KINDS,
                                                     .dispensable_kinds = DISPENSABLE_KINDS,
                                                     .json = options->json},
                                           .pause_ms = TICK_MS / 2,
                                           .step = step,
                                           .wait = wait,
                                           .changed = on_cluster_changed,
                                           .fitness = fitness,
                                           .won = on_won,
                                           .abandon = abandon,
                                           .context = autoscaler},
                            .device_memory = {.scaling = scaling},
                            .requests = {.scaling = scaling},
                            .buffers = {.requests = &autoscaler->requests},
                            .surveyed = options->watch_only,
                            .random = {options->seed}};
    runtime_add(runtime, &autoscaler->controller);
    scaling->provider = provider_new(management, &options->scope, on_provider_changed, scaling);
    if (!runtime_campaign(runtime, &options->election, false, err)) {
        autoscaler_free(autoscaler);
        return NULL;
    }
    if (management != runtime->client) /* an election guards its own client */
        client_guard_writes(management, may_write, scaling);
    if (options->watch_only)
        client_guard_writes(runtime->client, may_write, scaling);
    if (scale_uses_expander(&options->scale, EXPANDER_PRIORITY))
        follow_priorities(autoscaler);
    if (scale_wants_holds(&options->scale))
        scaling->hold_keeper =
            hold_keeper_new(runtime->client, &options->scale.config->election, options->scale.hold_keeping);
    if (options->scale.serves_requests)
        requests_start(&autoscaler->requests);
    if (options->scale.keeps_buffers)
        buffers_start(&autoscaler->buffers);
    report_start();
    return autoscaler;
}

void autoscaler_stop(struct autoscaler *autoscaler)
{
    autoscaler->stopping = true;
    drop_work(autoscaler);
    runtime_wind_down(autoscaler->scaling.runtime, STOP_TIMEOUT_MS);
}

void autoscaler_free(struct autoscaler *autoscaler)
{
    if (!autoscaler)
        return;
    struct scaling *scaling = &autoscaler->scaling;

    drop_work(autoscaler);
    runtime_remove(scaling->runtime, &autoscaler->controller);
    scaling_clearance_free(&autoscaler->survey);
    buffers_free(&autoscaler->buffers);
    requests_free(&autoscaler->requests);
    device_memory_free(&autoscaler->device_memory);
    VEC_FREE(scaling->removals);
    group_states_prune(scaling, NULL);
    map_free(&scaling->groups);
    scale_history_free(&scaling->history);
    value_release(autoscaler->priorities);
    value_release(scaling->status_uid);
    call_cancel(scaling->status_call);
    informer_free(autoscaler->priority_informer);
    hold_keeper_free(scaling->hold_keeper);
    provider_free(scaling->provider);
    free(autoscaler);
}
