#include "control/roller/roller.h"

#include "base/clock.h"
#include "base/kept_map.h"
#include "base/work.h"
#include "control/clearance.h"
#include "control/roller/guards.h"
#include "control/roller/health.h"
#include "control/roller/jobs.h"
#include "control/roller/transition.h"
#include "control/roller/update.h"
#include "kube/resource.h"
#include "wording/blockers.h"

#define FAREWELL_MS (3 * SECOND_MS)

enum roller_phase {
    CHECKING,
    READING_LEASE,
    CLEARING,
    AWAITING_LEASE,
    CLAIMING,
    CHOOSING_WAVE,
    CHECKING_HEALTH,
    CORDONING,
    AWAITING_JOBS,
    DRAINING,
    UPDATING,
    SETTLING,
    /* These follow a failure. */
    UNCLAIMING,
    TIDYING,
    DEGRADING,
    FAILED,
};

/* Its values are retained. */
struct roller {
    struct task task;
    struct roller_options options;
    atom_list pool;
    atom lease_name;
    bool resumes;
    struct transitions transitions;
    struct clearance clearance;

    enum roller_phase phase;
    atom_list agenda; /* the nodes that the phase works through */
    size_t next;
    atom_list wave;
    LIST(pod) guards;          /* that the wave began with */
    struct kept_map left_pods; /* the names of those that have been warned of */
    struct health_check *health_check;
    bool is_healthy; /* the health command has only just passed */
    int64_t jobs_deadline_ms;
    struct evacuation *evacuation;
    struct updates *updates;
    struct error failure;
    atom culprit; /* the node whose drain failed; NULL for all of the wave's */
};

static enum progress enter(struct roller *roller, enum roller_phase phase, atom_list agenda,
                           int64_t timeout_ms)
{
    errand_free(&roller->transitions.errand);
    VALUE_ASSIGN(roller->agenda, agenda);
    roller->phase = phase;
    roller->next = 0;
    task_set_timeout(&roller->task, timeout_ms);
    return PROGRESS_MADE;
}

/* Moves each node of the agenda on. DONE when there are no more. */
static enum progress move_all_to(struct roller *roller, enum roll_state state, struct error *err)
{
    if (roller->next == list_count(roller->agenda))
        return PROGRESS_DONE;
    atom node = roller->agenda[roller->next];
    enum progress progress = roller->phase == UNCLAIMING ? roll_unclaim(&roller->transitions, node, err)
                                                         : roll_transition(&roller->transitions, node, state,
                                                                           roller->failure.text, err);
    roller->next += progress == PROGRESS_DONE;
    return progress == PROGRESS_DONE ? PROGRESS_MADE : progress;
}

static bool survey_pool(const struct roller *roller, struct roll_survey *survey, struct error *err)
{
    const struct runtime *runtime = roller->task.runtime;

    return roll_survey(runtime->cluster, roller->pool, &roller->options, loop_unix_s(runtime->loop), survey,
                       err);
}

static struct roll plan(const struct roller *roller, const struct roll_survey *survey, size_t wave_limit)
{
    const struct runtime *runtime = roller->task.runtime;
    struct roll_options options = roll_survey_options(survey, &roller->options, loop_unix_s(runtime->loop));
    AUTO(work) work = work_begin("planning the roll");
    AUTO(whatif) whatif = whatif_begin(runtime->cluster);

    options.wave_limit = wave_limit;
    drain_anticipate(runtime->cluster, NULL, options.drain.now_s);
    return roll_plan(runtime->cluster, &options);
}

/* A roll that is resumed goes on as far as it can, so its plan is only for the warnings and the waves. */
static bool plan_is_clear(struct roller *roller, const struct roll_survey *survey, struct error *err)
{
    AUTO(roll) roll = plan(roller, survey, 0);

    roll.blockers.count =
        survey->resumes
            ? 0
            : evacuation_keep_blockers(roller->task.runtime, roll.blockers.items, roll.blockers.count);
    VEC_EACH (wave, roll.waves) {
        EACH (pod, wave->left)
            kept_map_add(&roller->left_pods, object_name(pod));
    }
    observer_tell(&roller->task.observer, (struct news){NEWS_ROLL_PLANNED, .object = &roll});
    return roll.blockers.count == 0 ||
           error_set_code(err, ERROR_BLOCKED, "node %s blocks it: %s", roll.blockers.items->node,
                          blocker_names[roll.blockers.items->reason]);
}

static enum progress finish(const struct roller *roller)
{
    observer_tell(&roller->task.observer,
                  (struct news){NEWS_ROLL_FINISHED, .name = roller->transitions.revision});
    return PROGRESS_DONE;
}

static enum progress check(struct roller *roller, struct error *err)
{
    struct roll_survey survey;

    if (!survey_pool(roller, &survey, err))
        return PROGRESS_FAILED;
    EACH (name, roller->options.reboot ? survey.outdated : NULL) {
        if (!cluster_host(roller->task.runtime->cluster, name)->node->boot_id)
            return progress_fail(err, "--reboot: node %s reports no boot ID", name);
    }
    if (!plan_is_clear(roller, &survey, err))
        return PROGRESS_FAILED;

    size_t total = list_count(survey.present), left = list_count(survey.outdated);
    roller->options.revision = roller->transitions.revision = value_retain(survey.revision);
    roller->lease_name = value_retain(roll_lease_name(survey.revision));
    observer_tell(&roller->task.observer,
                  (struct news){left < total || survey.resumes ? NEWS_ROLL_RESUMED : NEWS_ROLL_STARTED,
                                survey.revision, .number = (int64_t)left, .total = (int64_t)total});
    return left > 0 ? enter(roller, READING_LEASE, survey.outdated, roller->options.timeout_ms)
                    : finish(roller);
}

static atom lease_path(const struct roller *roller)
{
    return api_path(api_resource_of(KIND_LEASE), roller->options.lease_namespace, roller->lease_name, NULL);
}

static LIST(right) rights_to_roll(const struct roller *roller, bool lease_exists)
{
    struct api_resource leases = api_resource_of(KIND_LEASE);
    const char *namespace = roller->options.lease_namespace;
    struct pointers rights = {0};

    if (!lease_exists)
        pointers_add(&rights, right_to("create", leases, NULL, namespace, NULL));
    pointers_add(&rights, right_to("update", leases, NULL, namespace, roller->lease_name));
    EACH (name, roller->options.reboot ? NULL : roller->agenda) { /* for its heartbeat */
        pointers_add(&rights, right_to("get", api_resource_of(KIND_NODE), NULL, NULL, name));
        pointers_add(&rights, right_to("get", leases, NULL, "kube-node-lease", name));
    }
    evacuation_add_rights(&rights, roller->task.runtime->cluster, &roller->options.policy.plan,
                          roller->agenda);
    return pointers_to_list(&rights);
}

/* An election that may not read its Lease would only keep trying. */
static enum progress read_lease(struct roller *roller, struct error *err)
{
    struct runtime *runtime = roller->task.runtime;
    struct doc *lease;
    enum progress progress = errand_get(&roller->transitions.errand, lease_path(roller), &lease, err);

    if (progress == PROGRESS_FAILED)
        error_wrap(err, "cannot read the roll's Lease");
    if (progress != PROGRESS_DONE)
        return progress;
    clearance_start(&roller->clearance, runtime, runtime->client, rights_to_roll(roller, lease != NULL));
    return enter(roller, CLEARING, NULL, roller->options.timeout_ms);
}

static enum progress campaign(struct roller *roller, struct error *err)
{
    const struct election_config election = {.enabled = true,
                                             .namespace = roller->options.lease_namespace,
                                             .name = roller->lease_name,
                                             .lease_duration_ms = ROLL_LEASE_DURATION_MS,
                                             .renew_deadline_ms = 6 * SECOND_MS,
                                             .retry_period_ms = SECOND_MS};

    if (!runtime_campaign(roller->task.runtime, &election, true, err))
        return PROGRESS_FAILED;
    return enter(roller, AWAITING_LEASE, NULL, ROLL_LEASE_DURATION_MS * 3 / 2);
}

/* Every roll claims nodes in the order of their names, so of two that start together one gets them all. */
static enum progress begin_claiming(struct roller *roller, struct error *err)
{
    struct roll_survey survey;

    if (!survey_pool(roller, &survey, err))
        return PROGRESS_FAILED;
    roller->resumes = survey.resumes;
    return enter(roller, CLAIMING, survey.outdated, roller->options.timeout_ms);
}

static enum progress await_wave(const struct roll *roll, struct error *err)
{
    const char *why = "no node can be drained";

    VEC_EACH (blocker, roll->blockers) {
        why = atom_format("node %s%s%s (%s): %s; %s", blocker->node, blocker->pod ? ", pod " : "",
                          blocker->pod ? object_name(blocker->pod) : "", blocker_names[blocker->reason],
                          blocker_detail(blocker), atom_text(blocker_remedy(blocker)));
        if (blocker->may_clear)
            return progress_wait(err, "the next wave: %s", why);
    }
    return progress_fail(err, "no other node can be drained: %s", why);
}

static enum progress begin_wave(struct roller *roller, const struct roll_survey *survey, atom_list wave)
{
    struct pointers undrained = {0};

    EACH (name, wave) {
        if (!roll_only_awaits_return(cluster_host(roller->task.runtime->cluster, name)->node,
                                     &roller->options))
            pointers_add(&undrained, name);
    }
    observer_tell(&roller->task.observer, (struct news){NEWS_WAVE_BEGUN, survey->revision, wave,
                                                        .number = (int64_t)list_count(survey->outdated),
                                                        .total = (int64_t)list_count(survey->present)});
    VALUE_ASSIGN(roller->wave, wave);
    VALUE_ASSIGN(roller->guards, guards_ready_on(roller->task.runtime->cluster, wave));
    return enter(roller, CORDONING, pointers_to_list(&undrained), roller->options.timeout_ms);
}

/* No record says that the health command has passed, so a run that resumes between waves asks it too. */
static enum progress begin_checking_health(struct roller *roller, const struct roll_survey *survey)
{
    size_t most = roll_max_unavailable(roller->options.max_unavailable, list_count(survey->present));

    roller->health_check = health_check_new(
        &roller->task, &roller->options,
        roller->wave ? roller->wave : roll_latest_updated(roller->task.runtime->cluster, survey, most));
    return enter(roller, CHECKING_HEALTH, NULL, roller->options.health_timeout_ms);
}

static enum progress pass_health_check(struct roller *roller)
{
    health_check_free(roller->health_check);
    roller->health_check = NULL;
    roller->is_healthy = true;
    observer_tell(&roller->task.observer, (struct news){NEWS_HEALTHY, .name = roller->transitions.revision});
    return enter(roller, CHOOSING_WAVE, NULL, roller->options.timeout_ms);
}

static enum progress choose_wave(struct roller *roller, struct error *err)
{
    bool is_healthy = roller->is_healthy || !roller->options.health_command;
    struct roll_survey survey;

    roller->is_healthy = false; /* after a wait, it is asked again */
    if (!survey_pool(roller, &survey, err))
        return PROGRESS_FAILED;
    if (!survey.outdated)
        return finish(roller);
    if (survey.begun && !task_must_stop(&roller->task))
        return begin_wave(roller, &survey, survey.begun);

    AUTO(roll) roll = plan(roller, &survey, 1);
    struct blocker starved;
    if (roll.waves.count == 0)
        return await_wave(&roll, err);
    if (drain_starves_rival(roller->task.runtime->cluster, &roller->options.policy.plan,
                            roll.waves.items[0].nodes, &starved))
        return progress_wait(err, "node %s to be emptied, since pod %s counts on room in the next wave",
                             starved.node, object_name(starved.pod));
    if (task_must_stop(&roller->task))
        return progress_wait(err, "the next wave to begin");
    if (!is_healthy && survey.outdated != survey.present)
        return begin_checking_health(roller, &survey);
    return begin_wave(roller, &survey, roll.waves.items[0].nodes);
}

static enum progress begin_awaiting_jobs(struct roller *roller)
{
    roller->jobs_deadline_ms = loop_now_ms(roller->task.runtime->loop) + roller->options.job_wait_ms;
    return enter(roller, AWAITING_JOBS, roller->agenda, 0);
}

static enum progress await_jobs(const struct roller *roller, struct error *err)
{
    const struct runtime *runtime = roller->task.runtime;
    atom running = roller->options.job_wait_ms > 0 ? jobs_running_on(runtime->cluster, roller->agenda) : NULL;

    if (!running)
        return PROGRESS_DONE;
    if (loop_now_ms(runtime->loop) < roller->jobs_deadline_ms)
        return progress_wait(err, "the pods of Jobs to finish: %s", running);
    observer_tell(&roller->task.observer,
                  (struct news){NEWS_WARNING, .text = atom_format(
                                                  "no longer waiting, after %s, for the pods of Jobs: %s",
                                                  duration_text(roller->options.job_wait_ms).text, running)});
    return PROGRESS_DONE;
}

static enum progress begin_draining(struct roller *roller)
{
    roller->evacuation =
        evacuation_new(roller->task.runtime, &roller->options.policy, roller->agenda, roller->task.observer);
    return enter(roller, DRAINING, roller->agenda, roller->options.timeout_ms);
}

static void warn_of_left_pods(struct roller *roller)
{
    struct pointers unmentioned = {0};

    EACH (pod, roll_left_on(roller->task.runtime->cluster, &roller->options.policy.plan, roller->agenda)) {
        if (kept_map_add(&roller->left_pods, object_name(pod)))
            pointers_add(&unmentioned, pod);
    }
    LIST(pod) left = pointers_to_list(&unmentioned);
    if (left)
        observer_tell(&roller->task.observer, (struct news){NEWS_WARNING, .text = left_pods_warning(left)});
}

static enum progress begin_updating(struct roller *roller)
{
    warn_of_left_pods(roller);
    roller->updates = updates_new(&roller->task, &roller->options, roller->wave, roller->agenda);
    return enter(roller, UPDATING, NULL, 0);
}

static enum progress begin_settling(struct roller *roller)
{
    updates_free(roller->updates);
    roller->updates = NULL;
    evacuation_settle(roller->evacuation);
    return enter(roller, SETTLING, NULL, roller->options.timeout_ms);
}

static enum progress between_waves(struct roller *roller)
{
    evacuation_free(roller->evacuation);
    roller->evacuation = NULL;
    return enter(roller, CHOOSING_WAVE, NULL, roller->options.timeout_ms);
}

static enum progress begin_degrading(struct roller *roller)
{
    if (roller->failure.code == ERROR_INTERRUPTED)
        return enter(roller, FAILED, NULL, 0);
    return enter(roller, DEGRADING, roller->culprit ? list_with(NULL, roller->culprit) : roller->agenda,
                 MINUTE_MS);
}

static void conclude(struct roller *roller, struct error *err)
{
    *err = roller->failure;
    if (roller->phase == DEGRADING && roller->agenda)
        error_wrap(err, "node %s is degraded: its drain failed", roller->agenda[0]);
    roller->phase = FAILED;
}

/* The work of a phase, which is DONE when the next should begin. */
static enum progress work(struct roller *roller, struct error *err)
{
    switch (roller->phase) {
    case CLEARING:
        return clearance_step(&roller->clearance, err);
    case CLAIMING:
        return task_must_stop(&roller->task) ? progress_wait(err, "the nodes to be claimed")
                                             : move_all_to(roller, ROLL_WAITING, err);
    case UNCLAIMING:
        return move_all_to(roller, ROLL_WAITING, err);
    case CORDONING:
        return move_all_to(roller, ROLL_DRAINING, err);
    case CHECKING_HEALTH:
        return health_check_step(roller->health_check, err);
    case AWAITING_JOBS:
        return await_jobs(roller, err);
    case DEGRADING:
        return move_all_to(roller, ROLL_DEGRADED, err);
    case DRAINING:
    case SETTLING:
    case TIDYING:
        return evacuation_step(roller->evacuation, !task_must_stop(&roller->task), err);
    case UPDATING:
        evacuation_stand_by(roller->evacuation);
        return updates_step(roller->updates, err);
    default:
        return PROGRESS_DONE;
    }
}

static enum progress advance(void *context, struct error *err)
{
    struct roller *roller = context;
    enum progress progress = work(roller, err);

    if (progress != PROGRESS_DONE)
        return progress;
    switch (roller->phase) {
    case CHECKING:
        return check(roller, err);
    case READING_LEASE:
        return read_lease(roller, err);
    case CLEARING:
        return campaign(roller, err);
    case AWAITING_LEASE: /* the runtime has won it, and has caught up with the last run's writes */
        return begin_claiming(roller, err);
    case CLAIMING:
        return between_waves(roller);
    case SETTLING:
        progress = guards_await(roller->task.runtime->cluster, roller->guards, err);
        return progress == PROGRESS_DONE ? between_waves(roller) : progress;
    case CHOOSING_WAVE:
        return choose_wave(roller, err);
    case CHECKING_HEALTH:
        return pass_health_check(roller);
    case CORDONING:
        return begin_awaiting_jobs(roller);
    case AWAITING_JOBS:
        return begin_draining(roller);
    case DRAINING:
        return begin_updating(roller);
    case UPDATING:
        return begin_settling(roller);
    case TIDYING:
        return begin_degrading(roller);
    default:
        conclude(roller, err);
        return PROGRESS_FAILED;
    }
}

static void warn(const struct roller *roller, const char *what, const struct error *err)
{
    observer_tell(&roller->task.observer,
                  (struct news){NEWS_WARNING, .text = atom_format("%s: %s", what, err->text)});
}

static bool recover(void *context, struct error *err)
{
    struct roller *roller = context;

    if (roller->phase < UNCLAIMING)
        roller->failure = *err;
    switch (roller->phase) {
    case AWAITING_LEASE:
        if (err->code == ERROR_TIMED_OUT && runtime_holds_lease(roller->task.runtime))
            return enter(roller, AWAITING_LEASE, NULL, 0); /* a large cluster takes a while to list */
        if (err->code == ERROR_TIMED_OUT)
            error_set(err, "roll %s is being run by another process, or its Lease in %s cannot be written",
                      roller->transitions.revision, roller->options.lease_namespace);
        return false;
    case CLAIMING:
        return !roller->resumes &&
               enter(roller, UNCLAIMING,
                     list_from(roller->agenda, MIN(roller->next + 1, list_count(roller->agenda))), MINUTE_MS);
    case DRAINING:
        VALUE_ASSIGN(roller->culprit, evacuation_delay(roller->evacuation).node);
        return enter(roller, TIDYING, roller->agenda,
                     evacuation_stop(roller->evacuation, err->code == ERROR_INTERRUPTED));
    case TIDYING:
        warn(roller, "could not tidy up", err);
        return begin_degrading(roller);
    case UNCLAIMING:
    case DEGRADING:
        warn(roller, roller->phase == DEGRADING ? "cannot mark a node degraded" : "could not tidy up", err);
        conclude(roller, err);
        return false;
    default:
        updates_free(roller->updates);
        roller->updates = NULL;
        health_check_free(roller->health_check);
        roller->health_check = NULL;
        return false;
    }
}

static void on_changed(void *context, const void *before, const void *after)
{
    const struct roller *roller = context;

    if (roller->evacuation)
        evacuation_observe(roller->evacuation, before, after);
}

struct roller *roller_new(struct runtime *runtime, const struct roller_options *options, atom_list pool,
                          struct observer observer)
{
    struct roller *roller = NEW(roller);

    *roller = (struct roller){
        .task = {runtime, observer, EVACUATION_KINDS, advance, recover, on_changed, .context = roller},
        .options = *options,
        .pool = value_retain(pool),
        .transitions = {.errand = {.runtime = runtime},
                        .observer = &roller->task.observer,
                        .reboots = options->reboot,
                        .failed_step = ROLL_DRAINING}};
    roller->options.policy = roll_policy(options);
    task_start(&roller->task);
    return roller;
}

void roller_free(struct roller *roller)
{
    if (!roller)
        return;
    const void *values[] = {roller->pool,   roller->lease_name, roller->transitions.revision,
                            roller->agenda, roller->wave,       roller->culprit,
                            roller->guards};

    task_free(&roller->task);
    updates_free(roller->updates);
    health_check_free(roller->health_check);
    kept_map_free(&roller->left_pods);
    evacuation_free(roller->evacuation);
    clearance_free(&roller->clearance);
    errand_free(&roller->transitions.errand);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        value_release(values[i]);
    free(roller);
}

struct task *roller_task(struct roller *roller)
{
    return &roller->task;
}

atom roller_revision(const struct roller *roller)
{
    return roller->transitions.revision;
}

void roller_wind_down(struct roller *roller)
{
    struct runtime *runtime = roller->task.runtime;
    bool leads = runtime->leadership && runtime_holds_lease(runtime);

    runtime_wind_down(runtime, FAREWELL_MS);
    if (leads && roller->task.succeeded)
        client_wait(runtime->client, &(struct request){.method = "DELETE",
                                                       .path = lease_path(roller),
                                                       .lane = LANE_LEASE,
                                                       .timeout_ms = FAREWELL_MS,
                                                       .no_retry = true});
}
