#include "control/roller/health.h"

#define RETRY_MS (5 * SECOND_MS)

struct health_check {
    const struct task *task;
    const struct roller_options *options;
    struct buffer nodes_variable;
    struct process *process;
    int64_t next_try_ms;
    atom failure; /* of the last try; retained */
    bool passed;
};

struct health_check *health_check_new(const struct task *task, const struct roller_options *options,
                                      atom_list nodes)
{
    struct health_check *check = NEW(health_check);

    *check = (struct health_check){.task = task, .options = options};
    EACH (name, nodes)
        buffer_format(&check->nodes_variable, "%s%s",
                      check->nodes_variable.length ? " " : "BERTH_NODES=", name);
    return check;
}

void health_check_free(struct health_check *check)
{
    if (!check)
        return;
    if (check->process)
        check->options->cancel(check->process);
    buffer_free(&check->nodes_variable);
    value_release(check->failure);
    free(check);
}

static void on_exit_of_command(void *context, const struct process_result *result)
{
    struct health_check *check = context;

    check->process = NULL;
    check->passed = result->succeeded;
    check->next_try_ms = loop_now_ms(check->task->runtime->loop) + RETRY_MS;
    if (!result->succeeded)
        VALUE_ASSIGN(check->failure, atom_from(result->failure));
    runtime_wake(check->task->runtime);
}

static bool start_command(struct health_check *check, struct error *err)
{
    const struct roller_options *options = check->options;

    check->process = options->launch(
        check->task->runtime->loop,
        &(struct process_options){
            .arguments = (const char *const[]){"/bin/sh", "-c", options->health_command, NULL},
            .environment = (const char *const[]){atom_format("BERTH_REVISION=%s", options->revision),
                                                 check->nodes_variable.data, NULL},
            .output = PROCESS_TO_STDERR,
            .done = on_exit_of_command,
            .context = check},
        err);
    return check->process || error_wrap(err, "the health command");
}

enum progress health_check_step(struct health_check *check, struct error *err)
{
    if (check->passed)
        return PROGRESS_DONE;

    bool is_due = !check->process && loop_now_ms(check->task->runtime->loop) >= check->next_try_ms;
    if (is_due && !task_must_stop(check->task) && !start_command(check, err))
        return PROGRESS_FAILED;
    return check->failure ? progress_wait(err, "the health command to pass; it %s", check->failure)
                          : progress_wait(err, "the health command to end");
}
