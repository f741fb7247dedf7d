/* virtual_clock.h: time that passes only when a test says so, shared by any number of loops (loop.h).
 *
 * The clock jumps from one alarm to the next, and alarms that are due together ring in the order in which
 * they were set. Nothing depends on the system, so a seed replays a run exactly. */
#pragma once
#include "base/heap.h"

struct virtual_clock;

struct virtual_clock *virtual_clock_new(uint64_t seed);
void virtual_clock_free(struct virtual_clock *clock); /* after its loops */

int64_t virtual_clock_now_us(const struct virtual_clock *clock);
int64_t virtual_clock_unix_us(const struct virtual_clock *clock);
uint64_t virtual_clock_random(struct virtual_clock *clock);

/* Runs the next turn of any of its loops. If none is due by `limit_us`, it moves on to then and returns
 * false. A turn takes a moment, so that even a loop that is never idle sees time pass. Not from a callback.
 */
bool virtual_clock_step(struct virtual_clock *clock, int64_t limit_us);

/* Makes each work_tick() in a turn take this long, so that work has interludes. It starts as 0. */
void virtual_clock_set_tick_us(struct virtual_clock *clock, int64_t tick_us);

/* The rest is for loop.c. */

int64_t virtual_clock_tick(struct virtual_clock *clock);  /* returns the time */
void virtual_clock_catch_up(struct virtual_clock *clock); /* from inside a turn: runs those that are due */
bool virtual_clock_is_catching_up(const struct virtual_clock *clock);

struct alarm {
    struct heap_link link;
    int64_t due_us;
    uint64_t serial; /* 0 while it is not set */
};

struct agenda; /* one loop's alarms */

struct agenda *agenda_new(struct virtual_clock *clock, void (*turn)(void *context), void *context);
void agenda_free(struct agenda *agenda);
void agenda_set(struct agenda *agenda, struct alarm *alarm, int64_t due_us);
void agenda_unset(struct agenda *agenda, struct alarm *alarm);

/* Unsets and returns the next alarm that was due when this turn began, or NULL. */
struct alarm *agenda_take_due(struct agenda *agenda);
