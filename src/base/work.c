#include "base/work.h"

#include <stdatomic.h>

static struct {
    void (*listener)(void *context);
    void *context;
    const char *_Atomic title, *_Atomic unit;
    atomic_size_t done, total;
    const char *ended;
    atomic_int borrowers;
    void (*clear)(void);
} state;

unsigned work_steps;

void work_tick(void)
{
    if (state.listener)
        state.listener(state.context);
}

void work_listen(void (*listener)(void *context), void *context)
{
    state.listener = listener;
    state.context = context;
}

void work_count(size_t done, size_t total, const char *unit)
{
    atomic_store_explicit(&state.done, done, memory_order_relaxed);
    atomic_store_explicit(&state.total, total, memory_order_relaxed);
    atomic_store_explicit(&state.unit, unit, memory_order_relaxed);
}

struct work work_current(void)
{
    return (struct work){state.title, state.unit, state.done, state.total};
}

static void become(const struct work *work)
{
    work_count(work->done, work->total, work->unit);
    atomic_store_explicit(&state.title, work->title, memory_order_relaxed);
}

struct work work_begin(const char *title)
{
    struct work outer = work_current();

    become(&(struct work){.title = title});
    return outer;
}

void work_free(const struct work *outer)
{
    state.ended = state.title;
    become(outer);
}

const char *work_take_title(void)
{
    const char *title = state.title ? state.title : state.ended;

    state.ended = NULL;
    return title;
}

void work_lend_terminal(bool begins)
{
    state.borrowers += begins ? 1 : -1;
    if (begins && state.clear)
        state.clear();
}

bool work_terminal_is_lent(void)
{
    return state.borrowers > 0;
}

void work_on_lending(void (*clear)(void))
{
    state.clear = clear;
}
