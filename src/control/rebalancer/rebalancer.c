#include "control/rebalancer/rebalancer.h"

#include "base/work.h"
#include "control/clearance.h"
#include "control/hold_keeper.h"
#include "control/rebalancer/history.h"

#define RETRY_MS (2 * SECOND_MS) /* after a round in which no pod went */

enum { WAVES_AHEAD = 10 }; /* only the first wave is made, so a large plan need not be whole */

enum rebalancer_phase {
    CLEARING,
    STARTING_RUN,
    PLANNING,
    ENDING_RUN,
};

struct rebalancer {
    struct task task;
    struct rebalancer_options options;
    struct observer audience;
    struct hold_keeper *hold_keeper;
    struct clearance clearance;
    struct rebalance_history history;
    struct kept_map warnings; /* those that the last plan had */

    enum rebalancer_phase phase; /* it goes on once the round is over, and `due_ms` has come */
    int64_t due_ms;
    atom hindrance; /* retained: why it waits until then, or NULL */
    struct round round;
    bool stopping_round;
    struct error failure; /* that it is stopping the round for */
    size_t unmended;
};

static void hear(void *context, const struct news *news)
{
    struct rebalancer *rebalancer = context;

    rebalance_report(rebalancer->task.runtime, news);
    observer_tell(&rebalancer->audience, *news);
}

static int64_t now_ms(const struct rebalancer *rebalancer)
{
    return loop_now_ms(rebalancer->task.runtime->loop);
}

static LIST(right) rights_needed(const struct rebalancer_options *options)
{
    const struct election_config *lease = &options->election;
    atom namespace = options->plan.namespace;
    struct pointers rights = {0};

    pointers_add(&rights, right_to_mark(NULL));
    pointers_add(&rights, right_to("create", api_resource_of(KIND_POD), "eviction", namespace, NULL));
    if (options->plan.surge) {
        pointers_add(&rights, right_to("patch", api_resource_of(KIND_DEPLOYMENT), NULL, namespace, NULL));
        pointers_add(&rights, right_to("list", api_resource_of(KIND_POD_AUTOSCALER), NULL, namespace, NULL));
    }
    if (lease->enabled) {
        pointers_add(&rights,
                     right_to("get", api_resource_of(KIND_LEASE), NULL, lease->namespace, lease->name));
        pointers_add(&rights,
                     right_to("update", api_resource_of(KIND_LEASE), NULL, lease->namespace, lease->name));
    }
    return pointers_to_list(&rights);
}

static enum progress clear(struct rebalancer *rebalancer, struct error *err)
{
    const struct rebalancer_options *options = &rebalancer->options;
    struct runtime *runtime = rebalancer->task.runtime;

    if (!clearance_has_started(&rebalancer->clearance))
        clearance_start(&rebalancer->clearance, runtime, runtime->client, rights_needed(options));

    enum progress progress = clearance_step(&rebalancer->clearance, err);
    if (progress == PROGRESS_FAILED)
        error_wrap(err, "nothing was changed");
    if (progress != PROGRESS_DONE)
        return progress;
    if (!hold_keeper_is_known(rebalancer->hold_keeper))
        return progress_wait(err, "the scheduler's Lease to be read");
    if (!runtime_campaign(runtime, &options->election, false, err))
        return PROGRESS_FAILED;
    if (!options->interval_ms && options->election.enabled) /* a controller never gives the Lease up */
        task_set_timeout(&rebalancer->task, 2 * options->election.lease_duration_ms);
    rebalancer->phase = STARTING_RUN;
    return PROGRESS_MADE;
}

static enum progress go_to(struct rebalancer *rebalancer, enum rebalancer_phase phase)
{
    rebalancer->phase = phase;
    task_set_timeout(&rebalancer->task,
                     rebalancer->round.evacuation ? rebalancer->options.wave_timeout_ms : 0);
    return PROGRESS_MADE;
}

static void tell_new_warnings(struct rebalancer *rebalancer, const struct warnings *warnings)
{
    struct kept_map told = {0};

    VEC_EACH (text, warnings->texts) {
        if (!kept_map_has(&rebalancer->warnings, *text))
            observer_tell(&rebalancer->task.observer, (struct news){NEWS_WARNING, .text = *text});
        kept_map_add(&told, *text);
    }
    kept_map_free(&rebalancer->warnings);
    rebalancer->warnings = told;
}

static struct rebalance make_plan(struct rebalancer *rebalancer)
{
    const struct runtime *runtime = rebalancer->task.runtime;
    struct rebalance_options options = rebalancer->options.plan;
    struct setting setting = {.cluster = runtime->cluster,
                              .config = *rebalancer->options.config,
                              .random = {rebalancer->options.seed},
                              .now_s = loop_unix_s(runtime->loop),
                              .unknown_kinds = runtime->cluster->unknown_kinds & (DEVICE_KINDS | GANG_KINDS)};
    AUTO(work) work = work_begin("planning the rebalance");
    AUTO(whatif) whatif = whatif_begin(runtime->cluster);

    options.keeps_holds = hold_keeper_is_berth(rebalancer->hold_keeper);
    options.enough_moves = (size_t)options.wave_size * WAVES_AHEAD;
    options.awaits_refusal = true;
    options.evicted = &rebalancer->history.evicted;
    options.resting = &rebalancer->history.resting;

    struct rebalance plan = rebalance_plan(&setting, &options);
    tell_new_warnings(rebalancer, &setting.warnings);
    warnings_free(&setting.warnings);
    return plan;
}

static enum progress plan_wave(struct rebalancer *rebalancer)
{
    AUTO(rebalance) plan = make_plan(rebalancer);

    if (!history_note_plan(&rebalancer->history, &plan, now_ms(rebalancer)))
        return PROGRESS_MADE;
    if (plan.moves.count > 0) {
        round_begin(&rebalancer->round, &plan);
        return go_to(rebalancer, PLANNING);
    }
    rebalancer->unmended = plan.unmended.count;
    observer_tell(&rebalancer->task.observer,
                  (struct news){NEWS_REBALANCED, .object = &plan,
                                .number = (int64_t)rebalancer->history.evicted.count});
    round_begin_tidying(&rebalancer->round, false);
    return go_to(rebalancer, ENDING_RUN);
}

static enum progress end_run(struct rebalancer *rebalancer, struct error *err)
{
    if (rebalancer->options.interval_ms) {
        rebalancer->due_ms = now_ms(rebalancer) + rebalancer->options.interval_ms;
        return go_to(rebalancer, STARTING_RUN);
    }
    if (rebalancer->unmended == 0)
        return PROGRESS_DONE;
    error_set_code(err, ERROR_TOLD, "not everything could be mended");
    return PROGRESS_FAILED;
}

/* Returns whether the rebalancer goes on. `failure` may be NULL. */
static bool end_round(struct rebalancer *rebalancer, const struct error *failure)
{
    struct round *round = &rebalancer->round;
    bool gave_way = failure && failure->code == ERROR_NODE_TAKEN;
    bool failed = failure && !gave_way;

    if (!history_note_round(&rebalancer->history, round, failed ? failure->text : NULL)) {
        rebalancer->due_ms = now_ms(rebalancer) + (rebalancer->phase == PLANNING ? RETRY_MS : 0);
        VALUE_ASSIGN(rebalancer->hindrance, round->hindrance);
    }
    round_free(round);
    rebalancer->stopping_round = false;
    if (failed && (failure->code == ERROR_INTERRUPTED || !rebalancer->options.interval_ms))
        return false;
    if (failure)
        observer_tell(&rebalancer->task.observer,
                      (struct news){gave_way ? NEWS_WARNING : NEWS_PROBLEM, .text = failure->text});
    /* The fault may be the cluster's, so no other workload is tried until the next run. */
    go_to(rebalancer, failed ? ENDING_RUN : rebalancer->phase);
    return true;
}

static enum progress step_round(struct rebalancer *rebalancer, struct error *err)
{
    enum progress progress = round_step(&rebalancer->round, !task_must_stop(&rebalancer->task), err);

    if (progress != PROGRESS_DONE)
        return progress;
    *err = rebalancer->failure;
    return end_round(rebalancer, rebalancer->stopping_round ? err : NULL) ? PROGRESS_MADE : PROGRESS_FAILED;
}

static enum progress advance(void *context, struct error *err)
{
    struct rebalancer *rebalancer = context;

    if (rebalancer->round.evacuation)
        return step_round(rebalancer, err);
    if (rebalancer->task.interrupted)
        return progress_wait(err, "the next wave");
    if (now_ms(rebalancer) < rebalancer->due_ms)
        return rebalancer->hindrance ? progress_wait(err, "%s", rebalancer->hindrance) : PROGRESS_BUSY;
    VALUE_ASSIGN(rebalancer->hindrance, NULL);
    switch (rebalancer->phase) {
    case CLEARING:
        return clear(rebalancer, err);
    case STARTING_RUN:
        history_begin_run(&rebalancer->history, now_ms(rebalancer));
        round_begin_tidying(&rebalancer->round, true);
        return go_to(rebalancer, PLANNING);
    case PLANNING:
        return plan_wave(rebalancer);
    case ENDING_RUN:
        break;
    }
    return end_run(rebalancer, err);
}

static bool recover(void *context, struct error *err)
{
    struct rebalancer *rebalancer = context;

    if (!rebalancer->round.evacuation)
        return false;
    if (rebalancer->stopping_round) {
        observer_tell(&rebalancer->task.observer,
                      (struct news){NEWS_WARNING, .text = atom_format("could not tidy up: %s", err->text)});
        *err = err->code == ERROR_INTERRUPTED ? *err : rebalancer->failure;
        return end_round(rebalancer, err);
    }
    rebalancer->stopping_round = true;
    rebalancer->failure = *err;
    task_set_timeout(&rebalancer->task, evacuation_stop(rebalancer->round.evacuation, false));
    return true;
}

/* Its notices lapse, and whoever has the Lease next ends its surges. */
static void abandon(void *context)
{
    struct rebalancer *rebalancer = context;
    bool was_told_to_stop = rebalancer->stopping_round && rebalancer->failure.code == ERROR_INTERRUPTED;

    round_free(&rebalancer->round);
    rebalancer->stopping_round = false;
    if (rebalancer->phase != CLEARING)
        go_to(rebalancer, STARTING_RUN);
    if (was_told_to_stop)
        task_interrupt(&rebalancer->task);
}

static void on_changed(void *context, const void *before, const void *after)
{
    const struct rebalancer *rebalancer = context;

    if (rebalancer->round.evacuation)
        evacuation_observe(rebalancer->round.evacuation, before, after);
}

struct rebalancer *rebalancer_new(struct runtime *runtime, const struct rebalancer_options *options,
                                  struct observer observer)
{
    struct rebalancer *rebalancer = NEW(rebalancer);
    const struct observer own = {hear, rebalancer};

    *rebalancer = (struct rebalancer){
        .task = {runtime, own, EVACUATION_KINDS, advance, recover, on_changed, abandon,
                 .context = rebalancer},
        .options = *options,
        .audience = observer,
        .hold_keeper = hold_keeper_new(runtime->client, &options->config->election, options->hold_keeping),
        .round = {.runtime = runtime,
                  .observer = own,
                  .policy = {.plan = {.config = options->config, .surge = options->plan.surge},
                             .grace_s = options->plan.policy->grace_s}}};
    rebalance_report_start();
    task_start(&rebalancer->task);
    return rebalancer;
}

void rebalancer_free(struct rebalancer *rebalancer)
{
    if (!rebalancer)
        return;
    task_free(&rebalancer->task);
    round_free(&rebalancer->round);
    history_free(&rebalancer->history);
    clearance_free(&rebalancer->clearance);
    hold_keeper_free(rebalancer->hold_keeper);
    kept_map_free(&rebalancer->warnings);
    value_release(rebalancer->hindrance);
    free(rebalancer);
}

struct task *rebalancer_task(struct rebalancer *rebalancer)
{
    return &rebalancer->task;
}
