#include "io/loop.h"

#include "base/log.h"
#include "base/random.h"
#include "base/value.h"
#include "io/virtual_clock.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/random.h>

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
};

struct loop {
    struct event_base *base; /* or else the next two */
    struct virtual_clock *clock;
    struct agenda *agenda;
    struct timer *wakeup;
    VEC(struct hook) hooks;
    VEC(struct timer *) signals; /* a signal's handler needs just what a timer has */
    struct random random;
    int64_t log_flushed_ms;
    bool stopped, has_work, in_turn;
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

    loop->has_work = false;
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

static void take_virtual_turn(void *context)
{
    struct loop *loop = context;

    timer_stop(loop->wakeup);
    for (const struct timer *timer; (timer = (struct timer *)agenda_take_due(loop->agenda));)
        timer->callback(timer->context);
    run_hooks(loop);
    if (loop->has_work)
        timer_soon(loop->wakeup);
    loop->in_turn = false;
    value_sweep();
}

struct loop *loop_new_virtual(struct virtual_clock *clock)
{
    struct loop *loop = NEW(loop);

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
    run_hooks(loop);
    loop->in_turn = false;

    if (monotonic_ms() - loop->log_flushed_ms >= SECOND_MS) {
        loop->log_flushed_ms = monotonic_ms();
        log_flush(false);
    }
    value_sweep();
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
    if (early_us > 0)
        wait_for(timer, early_us);
    else
        timer->callback(timer->context);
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

void timer_start(struct timer *timer, int64_t delay_ms)
{
    const int64_t century_ms = MINUTE_MS * 60 * 24 * 36500;
    int64_t delay_us = MIN(MAX(delay_ms, 0), century_ms) * 1000;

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
    if (timer->event)
        event_del(timer->event);
    else
        agenda_unset(timer->loop->agenda, &timer->alarm);
}

bool timer_is_started(const struct timer *timer)
{
    return timer->event ? event_pending(timer->event, EV_TIMEOUT, NULL) != 0 : timer->alarm.serial != 0;
}

void timer_free(struct timer *timer)
{
    if (timer && timer->event)
        event_free(timer->event);
    else if (timer)
        timer_stop(timer);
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
