#include "programs/maintenance.h"

#include "apps.h"
#include "control/drainer/drainer.h"
#include "control/rebalancer/rebalancer.h"
#include "control/roller/roller.h"
#include "programs/update_command.h"
#include "trace.h"

struct program {
    struct instance *instance;
    struct config config;
    struct drainer *drainer; /* or one of the next two */
    struct roller *roller;
    struct rebalancer *rebalancer;
    const struct rebalance_policy *policy; /* retained */
};

static struct world *roll_world; /* a roller's launcher has no context */

static struct process *launch(struct loop *loop, const struct process_options *options, struct error *err)
{
    (void)err;
    return update_command_start(roll_world, loop, options);
}

static void hear(void *context, const struct news *news)
{
    const struct program *program = context;

    if (news->kind == NEWS_WAITING)
        trace(program->instance->name, "waits for %s", news->text);
    else if (news->kind == NEWS_WARNING || news->kind == NEWS_PROBLEM)
        trace(program->instance->name, "warns: %s", news->text);
    else if (news->kind == NEWS_DRAINED && program->drainer)
        invariants_note_drained(program->instance->world->invariants, news->name);
}

static void free_program(void *context)
{
    struct program *program = context;

    drainer_free(program->drainer);
    roller_free(program->roller);
    rebalancer_free(program->rebalancer);
    value_release(program->policy);
    config_free(&program->config);
    free(program);
}

static atom_list existing_nodes(const struct world *world, const char *names)
{
    struct pointers nodes = {0};

    EACH (name, words_of(names)) {
        if (find(world, "Node", name))
            pointers_add(&nodes, name);
    }
    VEC_SORT(nodes, atoms_compare);
    return pointers_to_list(&nodes);
}

static struct roller_options roller_options_for(struct maintenance maintenance,
                                                struct evacuation_policy policy)
{
    return (struct roller_options){.policy = policy,
                                   .max_unavailable = {MAX(maintenance.max_unavailable, 1), .is_set = true},
                                   .revision = "v2",
                                   .command = maintenance.command,
                                   .reboot = words_of(maintenance.command)[0] == ATOM("reboot"),
                                   .timeout_ms = maintenance.timeout_ms,
                                   .update_timeout_ms = maintenance.update_timeout_ms,
                                   .lease_namespace = "kube-system",
                                   .launch = launch,
                                   .cancel = update_command_cancel};
}

static void start_rebalancer(struct program *program, struct maintenance maintenance,
                             struct observer observer)
{
    const struct rebalance_policy *policy = rebalance_policy_empty();
    struct election_config election = program->config.election;

    for (enum rebalance_goal goal = 0; goal < GOAL_NO_DUPLICATES; goal++)
        policy = rebalance_policy_with(policy, goal);
    program->policy = value_retain(policy);
    election.name = ATOM("berth-rebalancer");
    program->rebalancer =
        rebalancer_new(program->instance->runtime,
                       &(struct rebalancer_options){.plan = {.policy = policy, .surge = maintenance.surge},
                                                    .config = &program->config,
                                                    .election = election,
                                                    .interval_ms = maintenance.interval_ms,
                                                    .wave_timeout_ms = maintenance.timeout_ms},
                       observer);
}

const char *verb_of(const struct maintenance *maintenance)
{
    if (maintenance->rebalances)
        return "rebalance";
    return maintenance->command ? "roll" : "drain";
}

struct instance *start_maintenance(struct world *world, struct maintenance maintenance)
{
    struct instance *instance =
        instance_new(world, maintenance.name ? maintenance.name : verb_of(&maintenance));
    struct program *program = NEW(program);
    struct evacuation_policy policy = {
        .plan = {.config = &program->config,
                 .seed = loop_random(instance->loop),
                 .ignore_daemon_sets = true,
                 .surge = maintenance.surge,
                 .allow_pending = maintenance.allow_pending,
                 .lifting = maintenance.operator_timeout_ms ? LIFT_ANY : LIFT_NONE},
        .operator_timeout_ms = maintenance.operator_timeout_ms,
        .grace_s = -1};
    atom_list nodes = existing_nodes(world, maintenance.nodes);
    struct observer observer = {hear, program};

    config_init(&program->config);
    program->instance = instance;
    instance->program = program;
    instance->free_program = free_program;
    if (maintenance.rebalances) {
        start_rebalancer(program, maintenance, observer);
    } else if (maintenance.command) {
        struct roller_options options = roller_options_for(maintenance, policy);
        roll_world = world;
        program->roller = roller_new(instance->runtime, &options, nodes, observer);
    } else {
        program->drainer =
            drainer_new(instance->runtime,
                        &(struct drainer_options){.policy = policy, .timeout_ms = maintenance.timeout_ms},
                        nodes, observer);
    }
    runtime_follow(instance->runtime);
    return instance;
}

static struct task *task_of(const struct instance *instance)
{
    const struct program *program = instance->program;

    if (program->rebalancer)
        return rebalancer_task(program->rebalancer);
    return program->roller ? roller_task(program->roller) : drainer_task(program->drainer);
}

void interrupt(struct instance *instance)
{
    trace(instance->name, "is interrupted");
    task_interrupt(task_of(instance));
}

bool has_ended(const struct instance *instance)
{
    return task_of(instance)->ended;
}

struct verdict reap(struct instance *instance)
{
    const struct program *program = instance->program;
    const struct task *task = task_of(instance);
    struct verdict verdict = {task->succeeded, task->error};

    ASSERT(task->ended);
    trace(instance->name, "%s%s",
          verdict.succeeded ? "succeeds" : "fails: ", verdict.succeeded ? "" : verdict.error.text);
    if (program->roller)
        roller_wind_down(program->roller);
    if (program->rebalancer)
        runtime_wind_down(instance->runtime, 2 * SECOND_MS);
    instance_kill(instance);
    return verdict;
}
