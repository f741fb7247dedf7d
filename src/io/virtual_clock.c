#include "io/virtual_clock.h"

#include "base/random.h"

#define START_US INT64_C(1000000000)            /* as if the machine had been up for a while */
#define START_UNIX_US INT64_C(1767225600000000) /* 2026-01-01 */
#define TURN_US 20

struct agenda {
    struct virtual_clock *clock;
    struct heap alarms;
    void (*turn)(void *context);
    void *context;
};

struct virtual_clock {
    VEC(struct agenda *) agendas;
    struct random random;
    int64_t now_us, tick_us;
    uint64_t last_serial, last_serial_before_turn;
    bool in_turn, is_catching_up;
};

struct virtual_clock *virtual_clock_new(uint64_t seed)
{
    struct virtual_clock *clock = NEW(virtual_clock);

    clock->random.state = seed;
    clock->now_us = START_US;
    return clock;
}

void virtual_clock_free(struct virtual_clock *clock)
{
    if (!clock)
        return;
    ASSERT(clock->agendas.count == 0);
    VEC_FREE(clock->agendas);
    free(clock);
}

int64_t virtual_clock_now_us(const struct virtual_clock *clock)
{
    return clock->now_us;
}

int64_t virtual_clock_unix_us(const struct virtual_clock *clock)
{
    return START_UNIX_US + (clock->now_us - START_US);
}

uint64_t virtual_clock_random(struct virtual_clock *clock)
{
    return random_next(&clock->random);
}

static bool rings_before(const struct heap_link *a, const struct heap_link *b)
{
    const struct alarm *first = (const struct alarm *)a, *second = (const struct alarm *)b;

    return first->due_us != second->due_us ? first->due_us < second->due_us : first->serial < second->serial;
}

static struct alarm *first_alarm(const struct agenda *agenda)
{
    return (struct alarm *)heap_top(&agenda->alarms);
}

bool virtual_clock_step(struct virtual_clock *clock, int64_t limit_us)
{
    const struct agenda *next = NULL;

    ASSERT(!clock->in_turn);
    VEC_EACH (agenda, clock->agendas) {
        const struct alarm *alarm = first_alarm(*agenda);
        if (alarm && (!next || rings_before(&alarm->link, &first_alarm(next)->link)))
            next = *agenda;
    }
    if (!next || first_alarm(next)->due_us > limit_us) {
        clock->now_us = MAX(clock->now_us, limit_us);
        return false;
    }
    clock->now_us = MAX(clock->now_us, first_alarm(next)->due_us);
    clock->last_serial_before_turn = clock->last_serial;
    clock->in_turn = true;
    next->turn(next->context);
    clock->in_turn = false;
    clock->now_us += TURN_US;
    return true;
}

void virtual_clock_set_tick_us(struct virtual_clock *clock, int64_t tick_us)
{
    clock->tick_us = tick_us;
}

int64_t virtual_clock_tick(struct virtual_clock *clock)
{
    return clock->now_us += clock->tick_us;
}

void virtual_clock_catch_up(struct virtual_clock *clock)
{
    int64_t limit_us = clock->now_us;

    clock->in_turn = false;
    clock->is_catching_up = true;
    while (virtual_clock_step(clock, limit_us))
        continue;
    clock->is_catching_up = false;
    clock->in_turn = true;
}

bool virtual_clock_is_catching_up(const struct virtual_clock *clock)
{
    return clock->is_catching_up;
}

struct agenda *agenda_new(struct virtual_clock *clock, void (*turn)(void *context), void *context)
{
    struct agenda *agenda = NEW(agenda);

    *agenda = (struct agenda){clock, {.before = rings_before}, turn, context};
    VEC_PUSH(clock->agendas, agenda);
    return agenda;
}

void agenda_free(struct agenda *agenda)
{
    struct virtual_clock *clock = agenda->clock;

    for (size_t i = clock->agendas.count; i-- > 0;) {
        if (clock->agendas.items[i] == agenda)
            VEC_SWAP_OUT(clock->agendas, i);
    }
    heap_free(&agenda->alarms);
    free(agenda);
}

void agenda_set(struct agenda *agenda, struct alarm *alarm, int64_t due_us)
{
    agenda_unset(agenda, alarm);
    alarm->due_us = due_us;
    alarm->serial = ++agenda->clock->last_serial;
    heap_push(&agenda->alarms, &alarm->link);
}

void agenda_unset(struct agenda *agenda, struct alarm *alarm)
{
    if (alarm->serial)
        heap_remove(&agenda->alarms, &alarm->link);
    alarm->serial = 0;
}

struct alarm *agenda_take_due(struct agenda *agenda)
{
    struct alarm *alarm = first_alarm(agenda);

    if (!alarm || alarm->due_us > agenda->clock->now_us ||
        alarm->serial > agenda->clock->last_serial_before_turn)
        return NULL;
    agenda_unset(agenda, alarm);
    return alarm;
}
