#include "base/log.h"
#include "control/scheduler/extenders.h"
#include "control/scheduler/measures.h"
#include "control/scheduler/reports.h"
#include "control/scheduler/state.h"
#include "io/metrics.h"

enum { BATCH_US = 5000, FINISH_BINDS_MS = 3000, FLUSH_EVENTS_MS = 2000, RELEASE_LEASE_MS = 2000 };

/* Just what system:kube-scheduler may read. */
static const uint64_t followed_kinds =
    KIND_BIT(KIND_NAMESPACE) | KIND_BIT(KIND_NODE) | KIND_BIT(KIND_POD) | KIND_BIT(KIND_SERVICE) |
    KIND_BIT(KIND_REPLICATION_CONTROLLER) | KIND_BIT(KIND_REPLICA_SET) | KIND_BIT(KIND_STATEFUL_SET) |
    KIND_BIT(KIND_BUDGET) | KIND_BIT(KIND_VOLUME) | KIND_BIT(KIND_CLAIM) | KIND_BIT(KIND_STORAGE_CLASS) |
    KIND_BIT(KIND_CSI_NODE) | KIND_BIT(KIND_CSI_DRIVER) | KIND_BIT(KIND_STORAGE_CAPACITY) |
    KIND_BIT(KIND_ATTACHMENT);

/* A pod has an entry for as long as the server shows it as pending, so also while it is assumed to be bound.
 */
static void follow_pod(struct scheduler *scheduler, const struct pod *before, const struct pod *after)
{
    const struct pod *reported = after ? mirror_reported(scheduler->mirror, after) : NULL;
    const struct profile *profile = NULL;

    if (reported && !reported->node_name && !after->meta->deletion_s && !pod_is_finished(after))
        profile = config_profile(scheduler->config, after->shape->scheduler_name);
    if (!profile) {
        queue_remove(&scheduler->queue, after ? after : before);
        reports_forget(scheduler->reports, after ? after : before);
    } else if (!after->node_name) {
        bool gated = after->shape->gates && profile_runs(profile, POINT_PRE_ENQUEUE, PLUGIN_SCHEDULING_GATES);
        queue_put(&scheduler->queue, after, gated, monotonic_ms());
    }
}

static void on_changed(void *context, const void *before, const void *after)
{
    struct scheduler *scheduler = context;
    struct change change = change_between(scheduler->cluster, before, after);

    queue_notice(&scheduler->queue, &change);
    if (meta_of(after ? after : before)->kind == KIND_POD)
        follow_pod(scheduler, before, after);
    scheduler->changes += change.types != 0;
    scheduler->held_may_proceed |= !after || meta_of(after)->deletion_s || change.types & CHANGE_STORAGE;
}

static void abandon_work(struct scheduler *scheduler)
{
    consultation_abandon(scheduler);
    bindings_abandon(scheduler);
    victims_abandon(scheduler);
    reports_abandon(scheduler->reports);
}

static void on_lease_lost(void *context)
{
    struct scheduler *scheduler = context;

    abandon_work(scheduler);
    MAP_EACH (entry, scheduler->queue.entries)
        queue_activate(&scheduler->queue, entry->value);
}

/* Pods are assumed only a little ahead of their binds, so that an urgent one never waits long behind the
 * others. */
static bool has_room_ahead(const struct scheduler *scheduler)
{
    double qps = scheduler->config->qps;
    size_t ahead = qps < 0 ? 32 : (size_t)MAX(2, MIN(qps / 10, 32));

    return client_waiting(scheduler->client, LANE_ORDINARY) < ahead + reports_in_flight(scheduler->reports) &&
           extenders_in_flight(scheduler->extenders) < 64;
}

static struct queued *next_pod(struct scheduler *scheduler, int64_t now_ms)
{
    struct queued *entry = scheduler->consultation ? NULL : queue_take_deferred(&scheduler->queue);

    return entry ? entry : queue_take(&scheduler->queue, now_ms);
}

static bool may_act(struct scheduler *scheduler)
{
    bool may = leadership_may_act(scheduler->leadership);

    if (may && !scheduler->acting)
        log_info("Scheduling", "nodes", number_text((int64_t)scheduler->cluster->nodes.count).text, "pending",
                 number_text((int64_t)scheduler->queue.entries.count).text);
    else if (!may && scheduler->acting && leadership_holds_lease(scheduler->leadership))
        log_warning("Pausing until the cache is current again", "err", mirror_error(scheduler->mirror));
    return scheduler->acting = may;
}

/* Decides for a few milliseconds, so that the lease and the watches are never kept waiting. */
static bool run_batch(void *context)
{
    struct scheduler *scheduler = context;
    int64_t start_us = monotonic_us(), now_us = start_us;
    struct queued *entry = NULL;

    if (scheduler->stopping || !may_act(scheduler))
        return false;
    bindings_resume_held(scheduler);
    while (now_us - start_us < BATCH_US && has_room_ahead(scheduler) &&
           (entry = next_pod(scheduler, now_us / 1000))) {
        decide(scheduler, entry);
        now_us = monotonic_us();
    }
    reports_send(scheduler->reports, scheduler->bindings.count > scheduler->held_bindings.count);

    int64_t due_ms = queue_next_due_ms(&scheduler->queue);
    if (due_ms < INT64_MAX && has_room_ahead(scheduler)) /* otherwise a reply will start the next turn */
        timer_start(scheduler->wake, MAX(due_ms - now_us / 1000, 1));
    return now_us - start_us >= BATCH_US;
}

static void start_a_turn(void *context)
{
    (void)context;
}

static void on_report_written(void *context)
{
    ((struct scheduler *)context)->held_may_proceed = true;
}

static struct mirror *new_mirror(struct scheduler *scheduler, int64_t drift_interval_ms)
{
    struct mirror_needs options = {.kinds = followed_kinds,

                                   .selectors_only = true,
                                   .json = scheduler->config->content_type != ATOM(CONTENT_PROTOBUF),
                                   .drift_interval_ms = drift_interval_ms};

    VEC_EACH (extender, scheduler->config->extenders) {
        if (extender->filter_verb || extender->prioritize_verb || extender->preempt_verb)
            options.whole_kinds |= KIND_BIT(KIND_POD);
        if (!extender->node_cache_capable && (extender->filter_verb || extender->prioritize_verb))
            options.whole_kinds |= KIND_BIT(KIND_NODE);
        options.whole_bound_pods |= !extender->node_cache_capable && extender->preempt_verb;
    }
    struct mirror *mirror = mirror_new(scheduler->client, on_changed, scheduler);
    mirror_need(mirror, &options);
    return mirror;
}

struct scheduler *scheduler_new(struct client *client, const struct scheduler_options *options,
                                struct error *err)
{
    const struct config *config = options->config;
    struct scheduler *scheduler = NEW(scheduler);
    struct leadership_options leading = {.election = config->election,
                                         .delay_cache = config->delay_cache_until_active,
                                         .lost = on_lease_lost,
                                         .context = scheduler};

    *scheduler = (struct scheduler){
        .config = config, .client = client, .loop = client_loop(client), .random = {options->seed}};
    queue_init(&scheduler->queue, (struct queue_options){config->initial_backoff_ms, config->max_backoff_ms,
                                                         options->max_parked_ms, measure_queue_move});
    scheduler->wake = timer_new(scheduler->loop, start_a_turn, NULL);
    scheduler->mirror = new_mirror(scheduler, options->drift_interval_ms);
    scheduler->cluster = mirror_cluster(scheduler->mirror);
    scheduler->recorder = recorder_new(client);
    scheduler->reports = reports_new(client, scheduler->mirror, on_report_written, scheduler);
    measures_init(config);
    metrics_add_collector(collect_queue_metrics, scheduler);
    loop_add_hook(scheduler->loop, run_batch, scheduler);
    if (!(scheduler->extenders = extenders_new(scheduler->loop, config, err)) ||
        !(scheduler->leadership = leadership_new(client, scheduler->mirror, &leading, err))) {
        scheduler_free(scheduler);
        return NULL;
    }
    return scheduler;
}

void scheduler_wind_down(struct scheduler *scheduler)
{
    int64_t deadline_ms = monotonic_ms() + FINISH_BINDS_MS;

    scheduler->stopping = true;
    consultation_abandon(scheduler);
    while ((scheduler->bindings.count > scheduler->held_bindings.count || scheduler->evictions.count > 0) &&
           monotonic_ms() < deadline_ms)
        loop_turn(scheduler->loop, deadline_ms - monotonic_ms());
    abandon_work(scheduler);
    if (leadership_holds_lease(scheduler->leadership))
        recorder_flush(scheduler->recorder, FLUSH_EVENTS_MS);
    leadership_resign(scheduler->leadership, RELEASE_LEASE_MS);
}

void scheduler_free(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    loop_remove_hook(scheduler->loop, run_batch, scheduler);
    metrics_remove_collector(collect_queue_metrics, scheduler);
    abandon_work(scheduler);
    leadership_free(scheduler->leadership);
    extenders_free(scheduler->extenders);
    reports_free(scheduler->reports);
    recorder_free(scheduler->recorder);
    queue_free(&scheduler->queue);
    mirror_free(scheduler->mirror);
    timer_free(scheduler->wake);
    free(scheduler);
}
