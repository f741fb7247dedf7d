/* loop.h: the one event loop, with its timers and signals.
 *
 * A turn waits for something to happen, runs the callbacks that are due, runs the turn hooks, and then calls
 * value_sweep(). So whoever runs the loop, directly or through a function that waits, must first retain the
 * values that it still needs. No callback may run the loop. Free everything that was made on a loop before
 * the loop itself. Every `_free` in this folder takes NULL.
 *
 * A hook or a timer's callback that works for long gets an *interlude* every few milliseconds, inside
 * work_tick(). An interlude serves sockets, signals and vital timers, and sweeps nothing. Other timers wait
 * for the next turn. The work may have a what-if open, so whatever runs in an interlude must leave clusters
 * and controllers alone. Work that has lasted a minute is taken to be stuck, and gets no more. */
#pragma once
#include "base/clock.h"

struct loop;
struct timer;
struct virtual_clock;

typedef void loop_callback(void *context);

struct loop *loop_new(void); /* also makes the process ignore SIGPIPE */

/* For tests: a loop with timers and hooks alone, on a clock that it may share (virtual_clock.h). Whatever
 * waits on it runs the clock's other loops too. */
struct loop *loop_new_virtual(struct virtual_clock *clock);
void loop_free(struct loop *loop);

/* The loop's clock. Whatever runs on a loop asks it, and not the system, for the time. */
int64_t loop_now_ms(const struct loop *loop); /* monotonic, and never 0 */
int64_t loop_now_us(const struct loop *loop);
int64_t loop_unix_s(const struct loop *loop);
int64_t loop_unix_us(const struct loop *loop);

/* Runs turns until loop_stop() is called, which is then forgotten. */
void loop_run(struct loop *loop);
void loop_stop(struct loop *loop);

/* Runs turns until `*done`, or until `timeout_ms` has passed if that is not negative. Returns `*done`. */
bool loop_run_until(struct loop *loop, const bool *done, int64_t timeout_ms);

/* Runs one turn, waiting at most `wait_ms` for something to happen. */
void loop_turn(struct loop *loop, int64_t wait_ms);

bool loop_is_in_interlude(const struct loop *loop);
void loop_measure_stalls(struct loop *loop); /* from now on, in metrics and the log */

/* A hook runs at the end of every turn and does a bounded amount of work. It returns true if it has more, so
 * that the next turn does not wait. */
typedef bool loop_hook(void *context);
void loop_add_hook(struct loop *loop, loop_hook *hook, void *context);
void loop_remove_hook(struct loop *loop, loop_hook *hook, void *context);

/* Calls `callback` in the turn or interlude after each SIGINT, SIGTERM or SIGHUP, until the loop is freed. A
 * SIGHUP that is ignored, as under nohup, stays so. */
void loop_on_stop_signals(struct loop *loop, loop_callback *callback, void *context);

/* A timer fires once for each start. Its callback may start it again or free it. */
struct timer *timer_new(struct loop *loop, loop_callback *callback, void *context);
struct timer *timer_new_vital(struct loop *loop, loop_callback *callback,
                              void *context);            /* in interludes too */
void timer_start(struct timer *timer, int64_t delay_ms); /* replaces any earlier start */
void timer_soon(struct timer *timer);                    /* in the next turn */
void timer_stop(struct timer *timer);
bool timer_is_started(const struct timer *timer);
void timer_free(struct timer *timer);

uint64_t loop_random(struct loop *loop); /* for seeds and unique names; not for secrets */
int64_t loop_jitter(struct loop *loop, int64_t least, int64_t most); /* a random number between them */

/* For this folder alone. The base's callbacks run in interludes too. One that may take long first says that
 * the loop has woken. */
struct event_base *loop_base(struct loop *loop);
void loop_note_waking(struct loop *loop);
int64_t loop_woke_us(const struct loop *loop); /* then, or when the interlude began */
