/* process.h: child processes that do not block the loop. The handle ends when `done` has been called. */
#pragma once
#include "base/error.h"
#include "io/loop.h"

#define PROCESS_OUTPUT_LIMIT (1 << 20)

struct process;

struct process_result {
    bool succeeded;      /* it exited with status 0 */
    const char *failure; /* otherwise: "exited with status 3", "timed out after 1m0s", ... */
    const char *output;  /* its first PROCESS_OUTPUT_LIMIT bytes, and a NUL; empty unless captured */
    size_t output_length;
};

enum process_output {
    PROCESS_CAPTURE_STDOUT, /* its standard error is ours */
    PROCESS_CAPTURE_BOTH,
    PROCESS_TO_STDERR, /* both go to our standard error */
};

struct process_options {
    const char *const *arguments; /* ends with NULL; the first is looked up in $PATH; no shell is involved */
    const char *const *environment; /* NAME=value, laid over ours; ends with NULL, or is NULL */
    enum process_output output;
    bool shares_input;  /* our standard input; otherwise it has none */
    bool shares_group;  /* our process group, outside which reading the terminal would stop it */
    bool vital;         /* `done` may be called in an interlude (loop.h) */
    int64_t timeout_ms; /* after which it is killed, with its process group; 0 for none */
    void (*done)(void *context, const struct process_result *result);
    void *context;
};

struct process *process_start(struct loop *loop, const struct process_options *options, struct error *err);

/* Kills it, with its process group. `done` is not called. */
void process_cancel(struct process *process);
