#include "control/scheduler/scheduler.h"

#include "base/log.h"
#include "control/scheduler/decide.h"
#include "control/scheduler/measures.h"
#include "control/scheduler/rights.h"
#include "io/metrics.h"

enum {
    BATCH_US = 5000,
    BATCH_PODS = 4096, /* for a clock that stands still meanwhile */
    FINISH_BINDS_MS = 3000,
};

static const uint64_t essential_kinds = KIND_BIT(KIND_NAMESPACE) | KIND_BIT(KIND_NODE) | KIND_BIT(KIND_POD);

/* The rest of what system:kube-scheduler may read, and the groups. blind_spots.h has what is done without
 * each. */
static const uint64_t followed_kinds =
    KIND_BIT(KIND_SERVICE) | KIND_BIT(KIND_REPLICATION_CONTROLLER) | KIND_BIT(KIND_REPLICA_SET) |
    KIND_BIT(KIND_STATEFUL_SET) | KIND_BIT(KIND_BUDGET) | KIND_BIT(KIND_VOLUME) | KIND_BIT(KIND_CLAIM) |
    KIND_BIT(KIND_STORAGE_CLASS) | KIND_BIT(KIND_CSI_NODE) | KIND_BIT(KIND_CSI_DRIVER) |
    KIND_BIT(KIND_STORAGE_CAPACITY) | KIND_BIT(KIND_ATTACHMENT) | ALLOCATION_KINDS |
    KIND_BIT(KIND_DEVICE_TAINT_RULE) | GANG_KINDS;

struct scheduler {
    struct controller controller;
    struct runtime *runtime;
    struct extenders *extenders;
    struct bind_check *bind_check;
    struct pending pending;
    struct decider decider;
    struct scheduler_status status;
    int32_t least_priority_ahead; /* of the pods decided since few requests were last waiting */
    bool acting;
};

static void on_changed(void *context, const void *before, const void *after)
{
    struct scheduler *scheduler = context;
    struct change change = change_between(scheduler->runtime->cluster, before, after);

    queue_notice(&scheduler->pending.queue, &change);
    if (meta_of(after ? after : before)->kind == KIND_POD)
        pending_follow(&scheduler->pending, before, after);
    bindings_notice(&scheduler->decider.bindings, &change);
    victims_notice(&scheduler->decider.victims, &change);
    gangs_notice(&scheduler->decider.gangs, &change);
    scheduler->decider.rounds.disturbed |= change.types != 0;
    scheduler->decider.bindings.may_resume |=
        !after || meta_of(after)->deletion_s || change.types & (CHANGE_STORAGE | CHANGE_DEVICE_CLAIM);
}

static void on_report_written(void *context)
{
    ((struct scheduler *)context)->decider.bindings.may_resume = true;
}

static void abandon(void *context)
{
    struct scheduler *scheduler = context;

    decider_abandon(&scheduler->decider);
    reports_abandon(scheduler->pending.reports);
}

static void on_lease_lost(void *context)
{
    struct queue *queue = &((struct scheduler *)context)->pending.queue;

    abandon(context);
    MAP_EACH (entry, queue->entries)
        queue_activate(queue, entry->value);
}

static bool some_pod_could_be_bound_now(const struct scheduler *scheduler)
{
    MAP_EACH (entry, scheduler->pending.queue.contenders) {
        if (!bindings_are_held_up(&scheduler->decider.bindings, entry->first))
            return true;
    }
    return false;
}

/* Pods are assumed only a little ahead of their binds, so that an urgent one never waits long behind the
 * others. Where binds are held up, pods are still decided in their order and keep their room, but only so
 * that those behind them get their turn. */
static bool has_room_ahead(struct scheduler *scheduler, const struct queued *next)
{
    const struct client *client = scheduler->runtime->client;
    double qps = scheduler->pending.config->qps;
    size_t ahead = qps < 0 ? 32 : (size_t)MAX(2, MIN(qps / 10, 32));
    int32_t priority = next->pod->shape->priority;

    ahead += reports_in_line(scheduler->pending.reports);
    if (extenders_in_flight(scheduler->extenders) >= 64 ||
        victims_in_line(&scheduler->decider.victims) >= ahead)
        return false;
    if (client_waiting(client, LANE_ORDINARY) < ahead)
        scheduler->least_priority_ahead = priority;
    else if (client_waiting_in_line(client, LANE_ORDINARY) >= ahead ||
             (priority <= scheduler->least_priority_ahead && !some_pod_could_be_bound_now(scheduler)))
        return false;
    scheduler->least_priority_ahead = MIN(scheduler->least_priority_ahead, priority);
    return true;
}

static struct queued *next_pod(struct scheduler *scheduler, int64_t now_ms)
{
    struct queue *queue = &scheduler->pending.queue;
    struct queued *entry = scheduler->decider.rounds.current ? NULL : queue_peek_deferred(queue);

    return entry ? entry : queue_peek(queue, now_ms);
}

/* Decides for a few milliseconds, so that the lease and the watches are never kept waiting. */
static int64_t run_batch(struct scheduler *scheduler)
{
    const struct loop *loop = scheduler->runtime->loop;
    int64_t start_us = loop_now_us(loop), now_us = start_us;
    struct queued *entry = NULL;

    for (size_t decided = 1; (entry = next_pod(scheduler, now_us / 1000)); decided++) {
        if (!has_room_ahead(scheduler, entry)) /* a reply starts a turn too, but may be long in coming */
            return now_us / 1000 + SHARES_PATIENCE_MS;
        queue_claim(&scheduler->pending.queue, entry);
        decide(&scheduler->decider, entry);
        now_us = loop_now_us(loop);
        if (now_us - start_us >= BATCH_US || decided == BATCH_PODS)
            return 0;
    }
    return MAX(queue_next_due_ms(&scheduler->pending.queue), now_us / 1000 + 1);
}

static int64_t step(void *context, int64_t now_ms)
{
    struct scheduler *scheduler = context;

    (void)now_ms;
    if (scheduler->status.stopping)
        return INT64_MAX;
    if (!scheduler->acting)
        log_info("Scheduling", "nodes", number_text((int64_t)scheduler->runtime->cluster->nodes.count).text,
                 "pending", number_text((int64_t)scheduler->pending.queue.entries.count).text);
    scheduler->acting = true;
    bindings_resume(&scheduler->decider.bindings);
    victims_spare_needless(&scheduler->decider.victims);
    gangs_wake(&scheduler->decider.gangs);

    int64_t due_ms = run_batch(scheduler);
    if (scheduler->decider.victims.changed_owners.count > 0)
        due_ms = 0;

    bool is_binding = bindings_are_in_flight(&scheduler->decider.bindings);
    int64_t reports_due_ms = reports_send(scheduler->pending.reports, is_binding);
    due_ms = MIN(due_ms, reports_due_ms);

    int64_t groups_due_ms = group_reports_send(scheduler->decider.gangs.reports, is_binding);
    return scheduler->decider.gangs.changed.map.count > 0 ? 0 : MIN(due_ms, groups_due_ms);
}

static int64_t stand_by(void *context, int64_t now_ms)
{
    struct scheduler *scheduler = context;

    (void)now_ms;
    if (scheduler->acting && !scheduler->status.stopping && runtime_holds_lease(scheduler->runtime) &&
        !mirror_is_fresh(scheduler->runtime->mirror))
        log_warning("Pausing until the cache is current again", "err",
                    mirror_error(scheduler->runtime->mirror));
    scheduler->acting = false;
    return INT64_MAX;
}

static struct fitness fitness(void *context)
{
    return bind_check_fitness(((struct scheduler *)context)->bind_check);
}

static void collect_queue_metrics(void *queue)
{
    measure_queue(queue);
}

struct mirror_needs scheduler_needs(const struct scheduler_options *options)
{
    struct mirror_needs needs = {.kinds = essential_kinds,
                                 .dispensable_kinds = followed_kinds,
                                 .selectors_only = true,
                                 .writes_claims = true,
                                 .json = options->config->content_type != ATOM(CONTENT_PROTOBUF),
                                 .drift_interval_ms = options->drift_interval_ms};

    VEC_EACH (extender, options->config->extenders) {
        if (extender->filter_verb || extender->prioritize_verb || extender->preempt_verb)
            needs.whole_kinds |= KIND_BIT(KIND_POD);
        if (!extender->node_cache_capable && (extender->filter_verb || extender->prioritize_verb))
            needs.whole_kinds |= KIND_BIT(KIND_NODE);
        needs.whole_bound_pods |= !extender->node_cache_capable && extender->preempt_verb;
    }
    return needs;
}

struct mirror_needs scheduler_placement_needs(void)
{
    struct mirror_needs needs = scheduler_needs(
        &(struct scheduler_options){.config = &(struct config){.content_type = ATOM(CONTENT_PROTOBUF)}});

    needs.writes_claims = false;
    return needs;
}

struct scheduler *scheduler_new(struct runtime *runtime, const struct scheduler_options *options,
                                struct error *err)
{
    const struct config *config = options->config;
    struct extenders *extenders = extenders_new(runtime->loop, config, err);

    if (!extenders)
        return NULL;
    struct scheduler *scheduler = NEW(scheduler);
    *scheduler = (struct scheduler){
        .controller = {.needs = scheduler_needs(options),
                       .step = step,
                       .wait = stand_by,
                       .changed = on_changed,
                       .fitness = fitness,
                       .abandon = on_lease_lost,
                       .context = scheduler},
        .runtime = runtime,
        .extenders = extenders,
        .bind_check = bind_check_new(runtime, rights_to_bind(config, essential_kinds)),
        .pending = {.runtime = runtime,
                    .config = config,
                    .reports = reports_new(runtime->client, runtime->mirror, on_report_written, scheduler)},
        .status = {.config = config, .runtime = runtime}};
    queue_init(&scheduler->pending.queue,
               (struct queue_options){config->initial_backoff_ms, config->max_backoff_ms,
                                      options->max_parked_ms, measure_queue_move});
    decider_init(&scheduler->decider, &scheduler->pending, extenders, options->seed,
                 options->hold_room_after_ms);
    measures_init(config);
    metrics_add_collector(collect_queue_metrics, &scheduler->pending.queue);
    runtime_add(runtime, &scheduler->controller);
    return scheduler;
}

void scheduler_wind_down(struct scheduler *scheduler)
{
    struct loop *loop = scheduler->runtime->loop;
    struct decider *decider = &scheduler->decider;
    int64_t deadline_ms = loop_now_ms(loop) + FINISH_BINDS_MS;

    scheduler->status.stopping = true;
    extender_round_abandon(&decider->rounds);
    while ((bindings_are_in_flight(&decider->bindings) || decider->victims.removals.count > 0) &&
           loop_now_ms(loop) < deadline_ms) {
        loop_turn(loop, deadline_ms - loop_now_ms(loop));
        if (scheduler->acting && decider->bindings.claims.by_name.count > 0)
            bindings_resume(&decider->bindings);
    }
    abandon(scheduler);
}

void scheduler_free(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    runtime_remove(scheduler->runtime, &scheduler->controller);
    metrics_remove_collector(collect_queue_metrics, &scheduler->pending.queue);
    decider_free(&scheduler->decider);
    bind_check_free(scheduler->bind_check);
    extenders_free(scheduler->extenders);
    reports_free(scheduler->pending.reports);
    queue_free(&scheduler->pending.queue);
    free(scheduler);
}

struct scheduler_status *scheduler_status(struct scheduler *scheduler)
{
    return &scheduler->status;
}
