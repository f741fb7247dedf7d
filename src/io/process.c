#include "io/process.h"

#include "base/buffer.h"
#include "base/value.h"
#include "base/work.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

struct process {
    pid_t id;
    bool has_group, timed_out;
    int pipe; /* -1 if nothing is captured */
    struct event *readable, *child_ended;
    struct timer *timeout, *reaper;
    int64_t timeout_ms;
    struct buffer output;
    void (*done)(void *context, const struct process_result *result);
    void *context;
};

static void process_free(struct process *process)
{
    if (process->readable)
        event_free(process->readable);
    if (process->pipe >= 0)
        close(process->pipe);
    event_free(process->child_ended);
    timer_free(process->timeout);
    timer_free(process->reaper);
    work_lend_terminal(false);
    buffer_free(&process->output);
    free(process);
}

static void kill_process(const struct process *process)
{
    kill(process->has_group ? -process->id : process->id, SIGKILL);
}

/* Reads at most what a pipe holds, so that a chatty child cannot hold the loop. */
static void on_readable(evutil_socket_t pipe, short what, void *context)
{
    struct process *process = context;
    char chunk[64 << 10];
    ssize_t length = read(pipe, chunk, sizeof chunk);

    (void)what;
    if (length > 0)
        buffer_append(&process->output, chunk,
                      MIN((size_t)length, PROCESS_OUTPUT_LIMIT - process->output.length));
    else if (length == 0)
        event_del(process->readable);
}

static atom describe_failure(const struct process *process, int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status) ? atom_format("exited with status %d", WEXITSTATUS(status)) : NULL;
    if (process->timed_out)
        return atom_format("timed out after %s", duration_text(process->timeout_ms).text);
    return atom_format("was ended by signal %d", WTERMSIG(status));
}

/* The child's exit ends the wait, even if something that it started still holds the pipe. */
static void reap(void *context)
{
    struct process *process = context;
    int status = 0;

    if (waitpid(process->id, &status, WNOHANG) != process->id)
        return;
    if (process->pipe >= 0)
        on_readable(process->pipe, 0, process);

    atom failure = describe_failure(process, status);
    process->done(process->context, &(struct process_result){!failure, failure, buffer_text(&process->output),
                                                             process->output.length});
    process_free(process);
}

static void on_child_ended(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    timer_soon(((struct process *)context)->reaper);
}

static void on_timeout(void *context)
{
    struct process *process = context;

    process->timed_out = true;
    kill_process(process);
}

static bool is_overridden(const char *variable, const char *const *later)
{
    size_t prefix = strcspn(variable, "=") + 1;

    for (; later && *later; later++) {
        if (strncmp(variable, *later, prefix) == 0)
            return true;
    }
    return false;
}

static void merge_environment(const char *const *extra, struct pointers *merged)
{
    for (char **variable = environ; *variable; variable++) {
        if (!is_overridden(*variable, extra))
            pointers_add(merged, *variable);
    }
    for (; extra && *extra; extra++) {
        if (!is_overridden(*extra, extra + 1))
            pointers_add(merged, *extra);
    }
    pointers_add(merged, NULL);
}

/* Returns 0, or an errno. */
static int spawn(const struct process_options *options, int output, pid_t *id)
{
    AUTO(pointers) environment = {0};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t restored;

    merge_environment(options->environment, &environment);
    posix_spawn_file_actions_init(&actions);
    if (!options->shares_input)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (options->output == PROCESS_CAPTURE_BOTH)
        posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(
        &attributes, (short)(POSIX_SPAWN_SETSIGDEF | (options->shares_group ? 0 : POSIX_SPAWN_SETPGROUP)));

    int code = posix_spawnp(id, options->arguments[0], &actions, &attributes,
                            (char *const *)options->arguments, (char *const *)environment.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

struct process *process_start(struct loop *loop, const struct process_options *options, struct error *err)
{
    int ends[2] = {-1, STDERR_FILENO};

    if (options->output != PROCESS_TO_STDERR && pipe2(ends, O_CLOEXEC) != 0) {
        error_set(err, "cannot run %s: %s", options->arguments[0], strerror(errno));
        return NULL;
    }

    struct process *process = NEW(process);
    *process = (struct process){
        .has_group = !options->shares_group,
        .pipe = ends[0],
        .child_ended = evsignal_new(loop_base(loop), SIGCHLD, on_child_ended, process),
        .timeout = timer_new_vital(loop, on_timeout, process),
        .reaper = (options->vital ? timer_new_vital : timer_new)(loop, reap, process),
        .timeout_ms = options->timeout_ms,
        .done = options->done,
        .context = options->context,
    };
    event_add(process->child_ended, NULL); /* before the child can end */
    work_lend_terminal(true);

    int code = spawn(options, ends[1], &process->id);
    if (process->pipe >= 0) {
        close(ends[1]);
        evutil_make_socket_nonblocking(process->pipe);
        process->readable = event_new(loop_base(loop), ends[0], EV_READ | EV_PERSIST, on_readable, process);
        event_add(process->readable, NULL);
    }
    if (code != 0) {
        error_set(err, "cannot run %s: %s", options->arguments[0], strerror(code));
        process_free(process);
        return NULL;
    }
    if (options->timeout_ms > 0)
        timer_start(process->timeout, options->timeout_ms);
    return process;
}

void process_cancel(struct process *process)
{
    if (!process)
        return;
    kill_process(process);
    waitpid(process->id, NULL, 0);
    process_free(process);
}
