/* task.h: a controller that ends, as a drain or a roll does. It rides out an outage of the API server, and
 * says what it is waiting for. A deadline or an interruption stops it at its next wait. */
#pragma once
#include "control/progress.h"
#include "control/runtime.h"

/* Its owner fills in the first fields, and keeps it in place until task_free. */
struct task {
    struct runtime *runtime;
    struct observer observer;
    uint64_t kinds; /* to follow */
    enum progress (*advance)(void *context, struct error *err);
    /* Optional. Is told of a failure, a deadline or an interruption, and may reword `err`. If it returns true
     * the task goes on, to tidy up, with no deadline unless it sets one. */
    bool (*recover)(void *context, struct error *err);
    mirror_observer *changed; /* optional */
    loop_callback *abandon;   /* optional, and as a controller's */
    void *context;

    /* Results. */
    bool ended, succeeded;
    struct error error;

    /* Private. */
    struct controller controller;
    bool interrupted;
    int64_t deadline_ms;
    atom wait;
    int64_t wait_began_ms, next_report_ms;
};

void task_start(struct task *task);
void task_free(struct task *task); /* also one that has not started */

void task_set_timeout(struct task *task, int64_t timeout_ms); /* from now; 0 for none */
void task_interrupt(struct task *task);
bool task_must_stop(const struct task *task); /* so it should begin nothing new */
