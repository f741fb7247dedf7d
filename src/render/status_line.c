/* A thread draws it, since the work may be waiting for a pipe or be deep in a library. That thread reads the
 * work's title and count, and nothing else of berth's. */
#include "render/status_line.h"

#include "base/clock.h"
#include "base/work.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ERASE_REST "\033[K"

enum { PATIENCE_MS = 1000, REDRAW_MS = 200, USUAL_COLUMNS = 80 };

static struct {
    pthread_mutex_t lock; /* for writing, and for `quiet_since_ms` */
    int64_t quiet_since_ms;
    atomic_bool is_shown, is_drawing, is_over;
} line = {.lock = PTHREAD_MUTEX_INITIALIZER};

static size_t write_all(int fd, const char *data, size_t length)
{
    size_t written = 0;

    while (written < length) {
        ssize_t more = write(fd, data + written, length - written);
        if (more < 0 && errno != EINTR)
            break;
        written += (size_t)MAX(more, 0);
    }
    return written;
}

static void erase(void)
{
    if (line.is_shown)
        write_all(STDERR_FILENO, "\r" ERASE_REST, strlen("\r" ERASE_REST));
    line.is_shown = false;
}

static void describe(struct work work, int64_t took_ms, char *text, size_t size)
{
    char count[96] = "";

    if (work.unit && work.total > 0 && work.done <= work.total)
        (void)snprintf(count, sizeof count, ": %zu of %zu %s", work.done, work.total, work.unit);
    else if (work.unit && work.done > 0)
        (void)snprintf(count, sizeof count, ": %zu %s", work.done, work.unit);
    (void)snprintf(text, size, "berth: %s%s (%s)", work.title, count,
                   duration_text(took_ms - took_ms % SECOND_MS).text);
}

/* The last column stays empty, since some terminals wrap as soon as it is filled. */
static void draw(struct work work, int64_t took_ms)
{
    struct winsize size = {0};
    char text[200], sequence[sizeof text + 8];

    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    describe(work, took_ms, text, sizeof text);

    int length = snprintf(sequence, sizeof sequence, "\r%.*s" ERASE_REST,
                          (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1, text);
    line.is_shown = true;
    write_all(STDERR_FILENO, sequence, (size_t)length);
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);

    return foreground >= 0 && foreground != getpgrp();
}

static void refresh(void)
{
    struct work work = work_current();
    int64_t now_ms = monotonic_ms();

    if (is_in_background()) { /* the shell has written over it */
        line.is_shown = false;
    } else if (!work.title || work_terminal_is_lent()) {
        line.quiet_since_ms = now_ms;
        erase();
    } else if (now_ms - line.quiet_since_ms >= PATIENCE_MS) {
        draw(work, now_ms - line.quiet_since_ms);
    }
}

static void *keep_drawing(void *unused)
{
    while (!line.is_over) {
        usleep(REDRAW_MS * 1000);
        pthread_mutex_lock(&line.lock);
        line.is_drawing = true;
        if (!line.is_over)
            refresh();
        line.is_drawing = false;
        pthread_mutex_unlock(&line.lock);
    }
    return unused;
}

/* It takes no lock, so that a signal handler may call it. A terminal that is stopped is not waited for. */
void status_line_stop(void)
{
    line.is_over = true;
    for (int waits = 0; line.is_drawing && waits < 100; waits++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    if (!line.is_drawing)
        erase();
}

static void end_by_signal(int signal_number)
{
    status_line_stop();
    (void)raise(signal_number);
}

static void clear(void)
{
    pthread_mutex_lock(&line.lock);
    erase();
    pthread_mutex_unlock(&line.lock);
}

static ssize_t write_in_its_place(void *fd, const char *data, size_t length)
{
    pthread_mutex_lock(&line.lock);
    erase();

    size_t written = write_all((int)(intptr_t)fd, data, length);
    int cause = errno;
    line.quiet_since_ms = monotonic_ms();
    pthread_mutex_unlock(&line.lock);
    errno = cause;
    return (ssize_t)written;
}

static FILE *stream_that_erases(FILE *plain, int buffering)
{
    FILE *stream = fopencookie((void *)(intptr_t)fileno(plain), "w",
                               (cookie_io_functions_t){.write = write_in_its_place});

    ASSERT(stream);
    (void)fflush(plain);
    (void)setvbuf(stream, NULL, buffering, BUFSIZ);
    return stream;
}

static bool start_thread(void)
{
    sigset_t all, usual;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);

    bool started = pthread_create(&thread, NULL, keep_drawing, NULL) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return started;
}

void status_line_start(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGQUIT};
    const char *terminal = getenv("TERM");
    struct stat output;

    if (line.quiet_since_ms || !isatty(STDERR_FILENO) || !terminal || !*terminal ||
        strcmp(terminal, "dumb") == 0)
        return;
    line.quiet_since_ms = monotonic_ms();
    if (!start_thread())
        return;
    stderr = stream_that_erases(stderr, _IONBF);
    if (fstat(STDOUT_FILENO, &output) == 0 && !S_ISREG(output.st_mode)) /* a pipe may lead to the terminal */
        stdout = stream_that_erases(stdout, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF);
    work_on_lending(clear);
    (void)atexit(status_line_stop);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;

        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(endings[i], &(struct sigaction){.sa_handler = end_by_signal, .sa_flags = SA_RESETHAND},
                      NULL);
    }
}
