#include "io/loop.h"

#include "base/log.h"
#include "base/random.h"
#include "base/value.h"
#include "base/work.h"
#include "io/stalls.h"
#include "io/virtual_clock.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/queue.h>
#include <sys/random.h>
#include <time.h>

#define INTERLUDE_PERIOD_US INT64_C(10000)
#define STUCK_US (MINUTE_MS * 1000)

struct hook {
    loop_hook *run; /* NULL once removed */
    void *context;
};

struct timer {
    struct alarm alarm; /* the system's clock uses only its `due_us` */
    struct loop *loop;
    struct event *event; /* NULL on a virtual clock */
    loop_callback *callback;
    void *context;
    TAILQ_ENTRY(timer) link; /* while it is due */
    bool is_vital, is_due;
};

/* A turn, from when it stops waiting. */
struct busy_time {
    int64_t began_us, served_us; /* 0 while it waits */
    const char *work;            /* the last that had an interlude */
    bool had_interlude, is_stuck;
};

struct loop {
    struct event_base *base; /* or else the next two */
    struct virtual_clock *clock;
    struct agenda *agenda;
    struct timer *wakeup;
    TAILQ_HEAD(, timer) due; /* their callbacks run outside libevent's, which cannot nest */
    size_t due_count;
    VEC(struct hook) hooks;
    VEC(struct timer *) signals; /* a signal's handler needs just what a timer has */
    struct random random;
    int64_t log_flushed_ms;
    struct busy_time busy;
    long coarse_ns;
    bool stopped, has_work, in_turn, in_interlude, measures_stalls;
};

static void do_nothing(void *context)
{
    (void)context;
}

static void log_library_message(int severity, const char *message)
{
    if (severity >= EVENT_LOG_WARN)
        log_warning("The event library reports a problem", "err", message);
}

struct loop *loop_new(void)
{
    struct loop *loop = NEW(loop);

    TAILQ_INIT(&loop->due);
    (void)signal(SIGPIPE, SIG_IGN);
    event_set_log_callback(log_library_message);
    loop->base = event_base_new();
    ASSERT(loop->base);
    loop->wakeup = timer_new(loop, do_nothing, NULL);
    ASSERT(getrandom(&loop->random, sizeof loop->random, 0) == sizeof loop->random);
    return loop;
}

void loop_free(struct loop *loop)
{
    if (!loop)
        return;
    VEC_EACH (handler, loop->signals)
        timer_free(*handler);
    timer_free(loop->wakeup);
    if (loop->clock)
        agenda_free(loop->agenda);
    else
        event_base_free(loop->base);
    VEC_FREE(loop->signals);
    VEC_FREE(loop->hooks);
    free(loop);
}

static void run_hooks(struct loop *loop)
{
    size_t kept = 0;

    for (size_t i = 0; i < loop->hooks.count; i++) {
        struct hook hook = loop->hooks.items[i];
        if (hook.run && hook.run(hook.context))
            loop->has_work = true;
    }
    VEC_EACH (hook, loop->hooks) {
        if (hook->run)
            loop->hooks.items[kept++] = *hook;
    }
    loop->hooks.count = kept;
}

static void set_due(struct timer *timer, bool is_due)
{
    struct loop *loop = timer->loop;

    if (is_due == timer->is_due)
        return;
    if (is_due)
        TAILQ_INSERT_TAIL(&loop->due, timer, link);
    else
        TAILQ_REMOVE(&loop->due, timer, link);
    loop->due_count += is_due ? 1 : -1;
    timer->is_due = is_due;
}

static void ring(struct timer *timer)
{
    if (timer->is_vital)
        timer->callback(timer->context);
    else
        set_due(timer, true);
}

static void run_due_timers(struct loop *loop)
{
    for (size_t left = loop->due_count; left > 0 && loop->due_count > 0; left--) {
        struct timer *timer = TAILQ_FIRST(&loop->due);

        set_due(timer, false); // NOLINT(clang-analyzer-unix.Malloc): freeing a timer unlinks it
        timer->callback(timer->context);
        work_tick();
    }
}

void loop_note_waking(struct loop *loop)
{
    if (!loop->busy.began_us)
        loop->busy.began_us = loop->busy.served_us = loop_now_us(loop);
}

int64_t loop_woke_us(const struct loop *loop)
{
    return loop->busy.served_us;
}

static const char *end_stall(struct loop *loop, int64_t now_us)
{
    const char *work = work_take_title();

    if (loop->measures_stalls)
        stall_measure(now_us - loop->busy.served_us, work);
    loop->busy.served_us = now_us;
    return work;
}

static void take_interlude(struct loop *loop)
{
    loop->busy.had_interlude = loop->has_work = loop->in_interlude = true;
    if (loop->clock)
        virtual_clock_catch_up(loop->clock);
    else
        ASSERT(event_base_loop(loop->base, EVLOOP_ONCE | EVLOOP_NONBLOCK) >= 0);
    loop->in_interlude = false;
    loop->busy.served_us = loop_now_us(loop);
}

/* The coarse clock moves every few milliseconds, and is several times cheaper to read. */
static bool has_time_passed(struct loop *loop)
{
    struct timespec now;
    long before_ns = loop->coarse_ns;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (loop->coarse_ns = now.tv_nsec) != before_ns;
}

static void on_tick(void *context)
{
    struct loop *loop = context;
    struct busy_time *busy = &loop->busy;

    if (!loop->clock && !has_time_passed(loop))
        return;

    int64_t now_us = loop->clock ? virtual_clock_tick(loop->clock) : monotonic_us();

    if (now_us - busy->served_us < INTERLUDE_PERIOD_US || busy->is_stuck)
        return;
    work_listen(NULL, NULL);

    const char *work = end_stall(loop, now_us);
    busy->work = work ? work : busy->work;
    busy->is_stuck = loop->measures_stalls && now_us - busy->began_us >= STUCK_US;
    if (busy->is_stuck)
        long_turn_give_up(busy->work);
    else
        take_interlude(loop);
    work_listen(on_tick, loop);
}

/* On a virtual clock other loops take turns during an interlude, and must leave that work its values. */
static void finish_turn(struct loop *loop)
{
    bool is_nested = loop->clock && virtual_clock_is_catching_up(loop->clock);

    loop_note_waking(loop);
    loop->has_work = false;
    if (!is_nested)
        work_listen(on_tick, loop);
    run_due_timers(loop);
    run_hooks(loop);
    if (!is_nested)
        value_sweep();
    work_listen(NULL, NULL);

    int64_t now_us = loop_now_us(loop);
    end_stall(loop, now_us);
    if (loop->measures_stalls && loop->busy.had_interlude)
        long_turn_measure(now_us - loop->busy.began_us, loop->busy.work);
    loop->busy = (struct busy_time){0};
    loop->in_turn = false;
}

static void take_virtual_turn(void *context)
{
    struct loop *loop = context;

    timer_stop(loop->wakeup);
    for (struct timer *timer; (timer = (struct timer *)agenda_take_due(loop->agenda));)
        ring(timer);
    if (loop->in_interlude)
        return;
    finish_turn(loop);
    if (loop->has_work)
        timer_soon(loop->wakeup);
}

struct loop *loop_new_virtual(struct virtual_clock *clock)
{
    struct loop *loop = NEW(loop);

    TAILQ_INIT(&loop->due);
    loop->clock = clock;
    loop->agenda = agenda_new(clock, take_virtual_turn, loop);
    loop->wakeup = timer_new(loop, do_nothing, NULL);
    loop->random.state = virtual_clock_random(clock);
    return loop;
}

void loop_turn(struct loop *loop, int64_t wait_ms)
{
    ASSERT(!loop->in_turn);
    loop->in_turn = true;
    timer_start(loop->wakeup, loop->has_work ? 0 : wait_ms);
    if (loop->clock) {
        while (loop->in_turn)
            virtual_clock_step(loop->clock, INT64_MAX);
        return;
    }
    ASSERT(event_base_loop(loop->base, EVLOOP_ONCE) >= 0);
    if (monotonic_ms() - loop->log_flushed_ms >= SECOND_MS) {
        loop->log_flushed_ms = monotonic_ms();
        log_flush(false);
    }
    finish_turn(loop);
}

bool loop_is_in_interlude(const struct loop *loop)
{
    return loop->in_interlude;
}

void loop_measure_stalls(struct loop *loop)
{
    loop->measures_stalls = true;
}

void loop_run(struct loop *loop)
{
    loop_run_until(loop, &loop->stopped, -1);
    loop->stopped = false;
}

void loop_stop(struct loop *loop)
{
    loop->stopped = true;
}

bool loop_run_until(struct loop *loop, const bool *done, int64_t timeout_ms)
{
    const int64_t longest_wait_ms = 10 * SECOND_MS; /* folded log lines are due even when nothing happens */
    int64_t deadline_ms = timeout_ms < 0 ? INT64_MAX : loop_now_ms(loop) + timeout_ms;

    loop->has_work = true; /* the caller may have given a hook some */
    for (int64_t left_ms; !*done && (left_ms = deadline_ms - loop_now_ms(loop)) > 0;)
        loop_turn(loop, MIN(left_ms, longest_wait_ms));
    return *done;
}

void loop_add_hook(struct loop *loop, loop_hook *hook, void *context)
{
    VEC_PUSH(loop->hooks, (struct hook){hook, context});
    loop->has_work = true;
    if (loop->clock) /* nobody calls loop_turn() on it */
        timer_soon(loop->wakeup);
}

void loop_remove_hook(struct loop *loop, loop_hook *hook, void *context)
{
    VEC_EACH (added, loop->hooks) {
        if (added->run == hook && added->context == context)
            added->run = NULL;
    }
}

struct event_base *loop_base(struct loop *loop)
{
    ASSERT(loop->base);
    return loop->base;
}

uint64_t loop_random(struct loop *loop)
{
    return random_next(&loop->random);
}

int64_t loop_jitter(struct loop *loop, int64_t least, int64_t most)
{
    return least + (int64_t)random_below(&loop->random, (uint64_t)(most - least + 1));
}

static void wait_for(struct timer *timer, int64_t delay_us)
{
    event_add(timer->event, &(struct timeval){delay_us / 1000000, delay_us % 1000000});
}

/* libevent's clock is coarse, and a timer must not fire before monotonic_ms() says that it is due. */
static void on_event(evutil_socket_t unused, short what, void *context)
{
    struct timer *timer = context;
    int64_t early_us = timer->alarm.due_us - monotonic_us();

    (void)unused, (void)what;
    loop_note_waking(timer->loop);
    if (early_us > 0)
        wait_for(timer, early_us);
    else
        ring(timer);
}

static struct timer *handler_new(struct loop *loop, int source, short what, loop_callback *callback,
                                 void *context)
{
    struct timer *timer = NEW(timer);

    *timer = (struct timer){.loop = loop, .callback = callback, .context = context};
    if (!loop->clock) {
        timer->event = event_new(loop->base, source, what, on_event, timer);
        ASSERT(timer->event);
    }
    return timer;
}

static void on_signal(struct loop *loop, int signal_number, loop_callback *callback, void *context)
{
    struct timer *handler = handler_new(loop, signal_number, EV_SIGNAL | EV_PERSIST, callback, context);

    handler->is_vital = true;
    if (handler->event)
        event_add(handler->event, NULL);
    VEC_PUSH(loop->signals, handler);
}

void loop_on_stop_signals(struct loop *loop, loop_callback *callback, void *context)
{
    struct sigaction hang_up;

    on_signal(loop, SIGINT, callback, context);
    on_signal(loop, SIGTERM, callback, context);
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        on_signal(loop, SIGHUP, callback, context);
}

struct timer *timer_new(struct loop *loop, loop_callback *callback, void *context)
{
    return handler_new(loop, -1, 0, callback, context);
}

struct timer *timer_new_vital(struct loop *loop, loop_callback *callback, void *context)
{
    struct timer *timer = timer_new(loop, callback, context);

    timer->is_vital = true;
    return timer;
}

void timer_start(struct timer *timer, int64_t delay_ms)
{
    const int64_t century_ms = MINUTE_MS * 60 * 24 * 36500;
    int64_t delay_us = MIN(MAX(delay_ms, 0), century_ms) * 1000;

    set_due(timer, false);
    if (!timer->event) {
        agenda_set(timer->loop->agenda, &timer->alarm, loop_now_us(timer->loop) + delay_us);
        return;
    }
    timer->alarm.due_us = monotonic_us() + delay_us;
    wait_for(timer, delay_us);
}

void timer_soon(struct timer *timer)
{
    if (!timer_is_started(timer) || timer->alarm.due_us > loop_now_us(timer->loop))
        timer_start(timer, 0);
}

void timer_stop(struct timer *timer)
{
    set_due(timer, false);
    if (timer->event)
        event_del(timer->event);
    else
        agenda_unset(timer->loop->agenda, &timer->alarm);
}

bool timer_is_started(const struct timer *timer)
{
    if (timer->is_due)
        return true;
    return timer->event ? event_pending(timer->event, EV_TIMEOUT, NULL) != 0 : timer->alarm.serial != 0;
}

void timer_free(struct timer *timer)
{
    if (timer)
        timer_stop(timer);
    if (timer && timer->event)
        event_free(timer->event);
    free(timer);
}

int64_t loop_now_ms(const struct loop *loop)
{
    return loop_now_us(loop) / 1000;
}

int64_t loop_now_us(const struct loop *loop)
{
    return loop->clock ? virtual_clock_now_us(loop->clock) : monotonic_us();
}

int64_t loop_unix_s(const struct loop *loop)
{
    return loop_unix_us(loop) / 1000000;
}

int64_t loop_unix_us(const struct loop *loop)
{
    return loop->clock ? virtual_clock_unix_us(loop->clock) : unix_us();
}
