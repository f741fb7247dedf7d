#include "control/drainer/drainer.h"

#include "base/work.h"
#include "control/clearance.h"
#include "control/node_holders.h"
#include "engine/owners.h"

struct drainer {
    struct task task;
    struct drainer_options options;
    atom_list nodes; /* retained, as is `evictees` */
    struct clearance clearance;
    bool checked;

    struct evacuation *evacuation;
    bool tidying, undone;
    struct error failure; /* that it is tidying up after */

    /* For a dry run. */
    struct errand errand;
    LIST(pod) evictees;
    size_t cordons_tried, evictions_tried;
    bool announced;
};

/* `*resumes` is whether each node is in the middle of a drain. */
static bool read_records(const struct drainer *drainer, bool *resumes, struct error *err)
{
    *resumes = true;
    EACH (name, drainer->nodes) {
        const struct node *node = cluster_get(drainer->task.runtime->cluster, KIND_NODE, NULL, name);

        if (!node)
            return error_set_code(err, ERROR_BAD_RECORD, "node \"%s\" not found", name);
        if (marks_problem(&node->marks))
            return error_set_code(err, ERROR_BAD_RECORD, "node %s: %s", name, marks_problem(&node->marks));
        bool is_a_rolls = roll_has_begun(node->marks.roll) && !node->marks.roll->keeps_drain;
        *resumes &= node->cordoned && node->marks.drain && !node->marks.drain->finished && !is_a_rolls;
    }
    return true;
}

static bool plan_is_clear(struct drainer *drainer, struct pointers *rights, struct error *err)
{
    const struct runtime *runtime = drainer->task.runtime;
    struct drain_options options = drainer->options.policy.plan;
    AUTO(work) work = work_begin("planning the drain");
    AUTO(drain) plan = drain_begin(runtime->cluster, &options);
    AUTO(whatif) whatif = whatif_begin(runtime->cluster);
    struct pointers evictees = {0};

    options.now_s = loop_unix_s(runtime->loop);
    if (drainer->options.dry_run) /* no operator sees a cordon */
        options.lifting = LIFT_NONE;
    drain_anticipate(runtime->cluster, drainer->nodes, options.now_s);
    drain_plan(&plan, drainer->nodes);
    whatif_free(&whatif);
    drainer->options.policy.on_trial = plan.conditions.count > 0;
    if (!drainer->options.dry_run)
        plan.blockers.count = evacuation_keep_blockers(runtime, plan.blockers.items, plan.blockers.count);
    VEC_EACH (move, plan.moves) {
        if (!move->preemptor && !move->surged)
            pointers_add(&evictees, move->pod);
        if (move->surged && workload_of(runtime->cluster, move->pod))
            evacuation_add_surge_rights(rights, workload_of(runtime->cluster, move->pod));
    }
    VALUE_ASSIGN(drainer->evictees, pointers_to_list(&evictees));
    observer_tell(&drainer->task.observer, (struct news){NEWS_DRAIN_PLANNED, .object = &plan});
    return plan.blockers.count == 0 ||
           error_set_code(err, ERROR_BLOCKED, "pod %s blocks it: %s", object_name(plan.blockers.items->pod),
                          blocker_names[plan.blockers.items->reason]);
}

static enum progress check(struct drainer *drainer, struct error *err)
{
    struct runtime *runtime = drainer->task.runtime;
    AUTO(pointers) rights = {0};
    bool resumes;

    if (!read_records(drainer, &resumes, err))
        return PROGRESS_FAILED;
    /* Its replacements that are still starting would look like blockers. The evacuation waits for them first.
     */
    if ((!resumes || drainer->options.dry_run) && !plan_is_clear(drainer, &rights, err))
        return PROGRESS_FAILED;
    evacuation_add_rights(&rights, runtime->cluster, &drainer->options.policy.plan, drainer->nodes);
    clearance_start(&drainer->clearance, runtime, runtime->client,
                    drainer->options.dry_run ? NULL : pointers_to_list(&rights));
    task_set_timeout(&drainer->task, drainer->options.timeout_ms);
    return PROGRESS_MADE;
}

static enum progress begin(struct drainer *drainer, struct error *err)
{
    struct task *task = &drainer->task;
    enum progress progress = clearance_step(&drainer->clearance, err);

    if (progress == PROGRESS_FAILED)
        error_wrap(err, "nothing was changed");
    if (progress != PROGRESS_DONE)
        return progress;
    drainer->checked = true;
    if (!drainer->options.dry_run)
        drainer->evacuation =
            evacuation_new(task->runtime, &drainer->options.policy, drainer->nodes, task->observer);
    return PROGRESS_MADE;
}

static enum progress take_cordon(void *context, struct marking *marking, struct error *err)
{
    (void)context, (void)err;
    marking_take_for_person(marking);
    return PROGRESS_DONE;
}

static enum progress rehearse_cordon(struct drainer *drainer, atom name, struct error *err)
{
    const struct host *host = cluster_host(drainer->task.runtime->cluster, name);
    enum progress progress =
        drainer->errand.dry_run ? node_mark(&drainer->errand, name, take_cordon, NULL, err) : PROGRESS_DONE;

    if (progress != PROGRESS_DONE)
        return progress;
    observer_tell(&drainer->task.observer,
                  (struct news){NEWS_CORDONED, name, .unchanged = host && host->node->cordoned});
    drainer->cordons_tried++;
    return PROGRESS_MADE;
}

static enum progress rehearse_eviction(struct drainer *drainer, const struct pod *pod, struct error *err)
{
    const struct evacuation_policy *policy = &drainer->options.policy;
    struct eviction_options options = {.grace_s = policy->grace_s,
                                       .disable_eviction = policy->plan.disable_eviction};

    if (!drainer->announced)
        observer_tell(&drainer->task.observer, (struct news){NEWS_EVICTING, .object = pod});
    enum eviction_result result =
        drainer->errand.dry_run ? evict(&drainer->errand, pod, options, err) : EVICTION_ACCEPTED;
    drainer->announced = result == EVICTION_ASKED;
    if (result != EVICTION_ACCEPTED)
        return result == EVICTION_ASKED ? PROGRESS_BUSY : PROGRESS_FAILED;
    drainer->evictions_tried++;
    return PROGRESS_MADE;
}

static enum progress rehearse(struct drainer *drainer, struct error *err)
{
    if (task_must_stop(&drainer->task))
        return progress_wait(err, "the dry run to end");
    if (drainer->cordons_tried < list_count(drainer->nodes))
        return rehearse_cordon(drainer, drainer->nodes[drainer->cordons_tried], err);
    if (drainer->evictions_tried < list_count(drainer->evictees))
        return rehearse_eviction(drainer, drainer->evictees[drainer->evictions_tried], err);
    EACH (name, drainer->nodes)
        observer_tell(&drainer->task.observer, (struct news){NEWS_DRAINED, .name = name});
    return PROGRESS_DONE;
}

static enum progress advance(void *context, struct error *err)
{
    struct drainer *drainer = context;

    if (!drainer->checked)
        return clearance_has_started(&drainer->clearance) ? begin(drainer, err) : check(drainer, err);
    if (!drainer->evacuation)
        return rehearse(drainer, err);
    enum progress progress = evacuation_step(drainer->evacuation, !task_must_stop(&drainer->task), err);
    if (progress != PROGRESS_DONE || !drainer->tidying)
        return progress;
    drainer->undone = evacuation_is_undone(drainer->evacuation);
    evacuation_free(drainer->evacuation);
    drainer->evacuation = NULL;
    *err = drainer->failure;
    if (drainer->undone)
        error_wrap(err, "nothing was evicted, and the cordon has been undone");
    return PROGRESS_FAILED;
}

static bool recover(void *context, struct error *err)
{
    struct drainer *drainer = context;

    if (!drainer->evacuation)
        return false;
    if (drainer->tidying) {
        observer_tell(&drainer->task.observer,
                      (struct news){NEWS_WARNING, .text = atom_format("could not tidy up: %s", err->text)});
        *err = drainer->failure;
        return false;
    }
    drainer->tidying = true;
    drainer->failure = *err;
    task_set_timeout(&drainer->task, evacuation_stop(drainer->evacuation, err->code == ERROR_INTERRUPTED));
    return true;
}

static void on_changed(void *context, const void *before, const void *after)
{
    const struct drainer *drainer = context;

    if (drainer->evacuation)
        evacuation_observe(drainer->evacuation, before, after);
}

struct drainer *drainer_new(struct runtime *runtime, const struct drainer_options *options, atom_list nodes,
                            struct observer observer)
{
    struct drainer *drainer = NEW(drainer);

    *drainer = (struct drainer){
        .task = {runtime, observer, EVACUATION_KINDS, advance, recover, on_changed, .context = drainer},
        .options = *options,
        .nodes = value_retain(nodes),
        .errand = {.runtime = runtime, .dry_run = options->dry_run == DRY_RUN_SERVER}};
    drainer->options.policy.holder = HOLDER_DRAIN;
    task_start(&drainer->task);
    return drainer;
}

void drainer_free(struct drainer *drainer)
{
    if (!drainer)
        return;
    task_free(&drainer->task);
    evacuation_free(drainer->evacuation);
    clearance_free(&drainer->clearance);
    errand_free(&drainer->errand);
    value_release(drainer->evictees);
    value_release(drainer->nodes);
    free(drainer);
}

struct task *drainer_task(struct drainer *drainer)
{
    return &drainer->task;
}

bool drainer_has_begun(const struct drainer *drainer)
{
    return drainer->checked && !drainer->options.dry_run && !drainer->undone;
}
