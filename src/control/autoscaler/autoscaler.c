/* When decisions are made. */
#include "codec/objects/objects.h"
#include "control/autoscaler/parts.h"

#define WAIT_MS 200 /* between looks at whether it may act yet */
#define STOP_TIMEOUT_MS (2 * SECOND_MS)
#define BATCH_WINDOWS 10

/* All that placement needs, and the templates of replacements and of daemons. */
#define KINDS                                                                                                \
    ((KIND_BIT(KIND_COUNT) - 1) &                                                                            \
     ~(KIND_BIT(KIND_LEASE) | KIND_BIT(KIND_DEPLOYMENT) | KIND_BIT(KIND_PRIORITY_CLASS)))

bool autoscaler_may_act(const struct autoscaler *autoscaler)
{
    return !autoscaler->stopping && leadership_may_act(autoscaler->leadership) &&
           provider_is_fresh(autoscaler->provider);
}

void autoscaler_scan_within(struct autoscaler *autoscaler, int64_t delay_ms)
{
    int64_t now_ms = monotonic_ms();

    autoscaler->scan_due_ms = MIN(autoscaler->scan_due_ms, now_ms + delay_ms);
    if (!autoscaler->batch_started_ms) /* otherwise the batch ends soon enough, and is better decided whole */
        timer_start(autoscaler->scan, MAX(0, autoscaler->scan_due_ms - now_ms));
}

struct node_groups autoscaler_find_groups(const struct autoscaler *autoscaler)
{
    return node_groups_find(provider_inventory(autoscaler->provider),
                            &mirror_cluster(autoscaler->mirror)->objects[KIND_NODE],
                            &autoscaler->options->search);
}

static bool is_demand(const struct autoscaler *autoscaler, const void *object)
{
    return object && meta_of(object)->kind == KIND_POD &&
           scale_is_demand(&autoscaler->options->scale, object);
}

static void on_cluster_changed(void *context, const void *before, const void *after)
{
    struct autoscaler *autoscaler = context;
    int64_t window_ms = autoscaler->options->batch_window_ms;

    if (!autoscaler->acting || !is_demand(autoscaler, after) || is_demand(autoscaler, before))
        return;
    int64_t now_ms = monotonic_ms();
    if (!autoscaler->batch_started_ms)
        autoscaler->batch_started_ms = now_ms;
    timer_start(autoscaler->scan,
                MAX(0, MIN(window_ms, autoscaler->batch_started_ms + BATCH_WINDOWS * window_ms - now_ms)));
}

static void on_provider_changed(void *context)
{
    struct autoscaler *autoscaler = context;

    autoscaler_scan_within(autoscaler, autoscaler->options->batch_window_ms);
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

static const char *why_not_ready(const struct autoscaler *autoscaler)
{
    const char *problem = leadership_readiness_problem(autoscaler->leadership);

    if (!problem && !provider_is_fresh(autoscaler->provider))
        problem = "the machines are not known, or not lately";
    if (!problem && autoscaler->priority_informer && !informer_has_synced(autoscaler->priority_informer))
        problem = "the priority expander's ConfigMap has not been read";
    return problem;
}

static void pause_scaling(struct autoscaler *autoscaler, const char *why)
{
    if (autoscaler->acting && !autoscaler->stopping)
        log_warning("Scaling is paused", "reason", why);
    autoscaler->acting = false;
    shrink_forget_timers(autoscaler);
}

static void remember_templates(struct autoscaler *autoscaler, const struct scale_plan *plan)
{
    VEC_EACH (group, plan->groups) {
        if (group->sampled)
            history_put(&autoscaler->history.templates, group->group->id, NULL, group->template);
    }
}

static void decide(struct autoscaler *autoscaler, const struct node_groups *groups)
{
    int64_t started_us = monotonic_us();
    AUTO(scale_plan) plan =
        scale_plan_make(&(struct scale_request){.cluster = mirror_cluster(autoscaler->mirror),
                                                .groups = groups,
                                                .options = &autoscaler->options->scale,
                                                .history = &autoscaler->history,
                                                .priorities = autoscaler->priorities,
                                                .now_s = unix_s(),
                                                .random = &autoscaler->random});

    autoscaler->halted = plan.halted != NULL;
    remember_templates(autoscaler, &plan);
    if (growth_notice_failures(autoscaler, &plan)) { /* so the plan may count on a group that has failed */
        autoscaler_scan_within(autoscaler, 0);
        return;
    }
    report_plan(autoscaler, &plan, monotonic_us() - started_us);
    shrink_review(autoscaler, &plan);
    growth_apply(autoscaler, &plan);
    shrink_apply(autoscaler, &plan);
    status_write(autoscaler, &plan);
    if (plan.retry_in_ms)
        autoscaler_scan_within(autoscaler, plan.retry_in_ms);
}

static void scan(void *context)
{
    struct autoscaler *autoscaler = context;
    const char *problem = why_not_ready(autoscaler);

    autoscaler->batch_started_ms = 0;
    autoscaler->scan_due_ms = INT64_MAX;
    if (problem || !autoscaler_may_act(autoscaler)) {
        pause_scaling(autoscaler, problem ? problem : "the lease has not been renewed");
        autoscaler_scan_within(autoscaler, WAIT_MS);
        return;
    }
    AUTO(node_groups) groups = autoscaler_find_groups(autoscaler);
    if (!autoscaler->acting)
        log_info(autoscaler->options->watch_only ? "Watching" : "Scaling", "groups",
                 number_text((int64_t)groups.count).text);
    autoscaler->acting = true;
    if (growth_is_unsettled(autoscaler, &groups)) {
        autoscaler_scan_within(autoscaler, WAIT_MS / 4);
        return;
    }
    autoscaler_scan_within(autoscaler, autoscaler->options->scan_interval_ms);
    group_states_prune(autoscaler, &groups);
    groups_end_backoffs(autoscaler);
    decide(autoscaler, &groups);
    if (monotonic_ms() >= autoscaler->expiry_ms) {
        cluster_expire_caches(mirror_cluster(autoscaler->mirror));
        autoscaler->expiry_ms = monotonic_ms() + 10 * MINUTE_MS;
    }
    log_flush(false);
}

static void on_won(void *context)
{
    struct autoscaler *autoscaler = context;

    provider_catch_up(autoscaler->provider);
}

static void on_lost(void *context)
{
    struct autoscaler *autoscaler = context;

    if (autoscaler->management != autoscaler->client)
        client_cancel_unsent_writes(autoscaler->management);
    removals_abandon(autoscaler);
    pause_scaling(autoscaler, "the lease was lost");
}

static bool may_write(void *context)
{
    const struct autoscaler *autoscaler = context;

    return !autoscaler->options->watch_only && leadership_holds_lease(autoscaler->leadership);
}

static void follow_priorities(struct autoscaler *autoscaler)
{
    struct informer_options options = {
        .collection = {.resource = {"", "v1", "configmaps", false},
                       .namespace = autoscaler->options->namespace,
                       .field_selector = "metadata.name=" PRIORITIES_CONFIG_MAP},
        .updated = on_priorities,
        .deleted = on_priorities_deleted,
        .context = autoscaler};

    autoscaler->priority_informer = informer_new(autoscaler->client, &options);
}

struct autoscaler *autoscaler_new(struct client *client, struct client *management,
                                  const struct autoscaler_options *options, struct error *err)
{
    struct autoscaler *autoscaler = NEW(autoscaler);

    *autoscaler = (struct autoscaler){.options = options,
                                      .client = client,
                                      .management = management,
                                      .random = {options->seed},
                                      .scan = timer_new(client_loop(client), scan, autoscaler),
                                      .tick = timer_new(client_loop(client), removals_advance, autoscaler),
                                      .scan_due_ms = INT64_MAX};
    autoscaler->mirror = mirror_new(client, on_cluster_changed, autoscaler);
    mirror_need(autoscaler->mirror, &(struct mirror_needs){.kinds = KINDS, .json = options->json});
    autoscaler->provider = provider_new(management, &options->scope, on_provider_changed, autoscaler);
    autoscaler->leadership = leadership_new(
        client, autoscaler->mirror,
        &(struct leadership_options){
            .election = options->election, .won = on_won, .lost = on_lost, .context = autoscaler},
        err);
    if (!autoscaler->leadership) {
        autoscaler_free(autoscaler);
        return NULL;
    }
    if (management != client || options->watch_only) /* an election guards its own client */
        client_guard_writes(management, may_write, autoscaler);
    if (options->watch_only)
        client_guard_writes(client, may_write, autoscaler);
    else
        autoscaler->recorder = recorder_new(client);
    if (scale_uses_expander(&options->scale, EXPANDER_PRIORITY))
        follow_priorities(autoscaler);
    report_start();
    autoscaler_scan_within(autoscaler, 0);
    return autoscaler;
}

void autoscaler_stop(struct autoscaler *autoscaler)
{
    autoscaler->stopping = true;
    removals_abandon(autoscaler);
    if (autoscaler->recorder && leadership_holds_lease(autoscaler->leadership))
        recorder_flush(autoscaler->recorder, STOP_TIMEOUT_MS);
    leadership_resign(autoscaler->leadership, STOP_TIMEOUT_MS);
}

void autoscaler_free(struct autoscaler *autoscaler)
{
    if (!autoscaler)
        return;
    removals_abandon(autoscaler);
    VEC_FREE(autoscaler->removals);
    group_states_prune(autoscaler, NULL);
    map_free(&autoscaler->groups);
    shrink_forget_timers(autoscaler);
    history_clear(&autoscaler->history.templates);
    history_clear(&autoscaler->history.backed_off);
    history_clear(&autoscaler->history.stalled);
    history_clear(&autoscaler->history.meant_for);
    value_release(autoscaler->priorities);
    value_release(autoscaler->status_uid);
    call_cancel(autoscaler->status_call);
    informer_free(autoscaler->priority_informer);
    recorder_free(autoscaler->recorder);
    leadership_free(autoscaler->leadership);
    provider_free(autoscaler->provider);
    mirror_free(autoscaler->mirror);
    timer_free(autoscaler->scan);
    timer_free(autoscaler->tick);
    free(autoscaler);
}

const char *autoscaler_liveness_problem(const struct autoscaler *autoscaler)
{
    return leadership_liveness_problem(autoscaler->leadership);
}

const char *autoscaler_readiness_problem(const struct autoscaler *autoscaler)
{
    return why_not_ready(autoscaler);
}
