#include "control/task.h"

#include "base/clock.h"

enum {
    LEAST_PAUSE_MS = 20, /* so that a busy cluster's changes are taken in batches */
    MOST_PAUSE_MS = 250,
    FIRST_REPORT_MS = 2 * 1000,
    REPORT_PERIOD_MS = 30 * 1000,
};

void task_set_timeout(struct task *task, int64_t timeout_ms)
{
    task->deadline_ms = timeout_ms > 0 ? loop_now_ms(task->runtime->loop) + timeout_ms : 0;
}

void task_interrupt(struct task *task)
{
    task->interrupted = true;
    runtime_wake(task->runtime);
}

bool task_must_stop(const struct task *task)
{
    return task->interrupted || (task->deadline_ms && loop_now_ms(task->runtime->loop) >= task->deadline_ms);
}

static void report_wait(struct task *task, atom wait, int64_t now_ms)
{
    if (wait != task->wait) {
        VALUE_ASSIGN(task->wait, wait);
        task->wait_began_ms = now_ms;
        task->next_report_ms = now_ms + FIRST_REPORT_MS;
    }
    if (now_ms < task->next_report_ms)
        return;
    task->next_report_ms = now_ms + REPORT_PERIOD_MS;
    observer_tell(&task->observer,
                  (struct news){NEWS_WAITING, .text = wait, .number = now_ms - task->wait_began_ms});
}

static void fail(struct task *task, struct error *why)
{
    task->interrupted &= why->code != ERROR_INTERRUPTED; /* tidying up takes another to stop it */
    task->deadline_ms = 0;
    task->ended = !task->recover || !task->recover(task->context, why);
    task->error = *why;
}

/* Returns when the next step is due. */
static int64_t take(struct task *task, enum progress progress, struct error *why, int64_t now_ms)
{
    if (progress == PROGRESS_WAITING && task_must_stop(task)) {
        error_set_code(why, task->interrupted ? ERROR_INTERRUPTED : ERROR_TIMED_OUT,
                       "%s while waiting for %s", task->interrupted ? "interrupted" : "timed out",
                       atom_text(atom_from(why->text)));
        progress = PROGRESS_FAILED;
    }
    if (progress == PROGRESS_WAITING)
        report_wait(task, atom_from(why->text), now_ms);
    else if (progress == PROGRESS_FAILED)
        fail(task, why);
    else if (progress == PROGRESS_DONE)
        task->ended = task->succeeded = true;
    return progress == PROGRESS_WAITING || progress == PROGRESS_BUSY ? now_ms + MOST_PAUSE_MS : now_ms;
}

static int64_t wait(void *context, int64_t now_ms)
{
    struct task *task = context;
    const struct runtime *runtime = task->runtime;
    const char *awaited = mirror_has_synced(runtime->mirror)
                              ? "its Lease, which an earlier run may still have"
                              : "the cluster to be listed";
    struct error why;

    if (task->ended)
        return INT64_MAX;
    if (mirror_error(runtime->mirror) ||
        (mirror_has_synced(runtime->mirror) && !mirror_is_fresh(runtime->mirror)))
        awaited = "the API server, which does not answer";
    progress_wait(&why, "%s", awaited);
    return MIN(take(task, PROGRESS_WAITING, &why, now_ms), now_ms + LEAST_PAUSE_MS);
}

static int64_t step(void *context, int64_t now_ms)
{
    struct task *task = context;
    struct error why = {0};

    if (task->ended || mirror_error(task->runtime->mirror))
        return wait(task, now_ms);
    return take(task, task->advance(task->context, &why), &why, now_ms);
}

static void on_changed(void *context, const void *before, const void *after)
{
    const struct task *task = context;

    if (task->changed && !task->ended)
        task->changed(task->context, before, after);
}

static void abandon(void *context)
{
    const struct task *task = context;

    if (task->abandon && !task->ended)
        task->abandon(task->context);
}

void task_start(struct task *task)
{
    task->controller = (struct controller){.needs = {.kinds = task->kinds},
                                           .pause_ms = LEAST_PAUSE_MS,
                                           .step = step,
                                           .wait = wait,
                                           .changed = on_changed,
                                           .abandon = abandon,
                                           .context = task};
    runtime_add(task->runtime, &task->controller);
}

void task_free(struct task *task)
{
    if (task->controller.context)
        runtime_remove(task->runtime, &task->controller);
    value_release(task->wait);
}
