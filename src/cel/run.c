#include "cel/run.h"

enum { COST_LIMIT = 1000000, EFFORT_LIMIT = 64 << 20 };

void cel_run_free(struct cel_run *run)
{
    arena_free(&run->arena);
    buffer_free(&run->draft);
    pattern_free(run->pattern);
    VEC_FREE(run->is_wide);
}

void cel_stop(struct cel_run *run, const char *cause)
{
    run->stopped_by = cause;
    longjmp(run->stop, 1);
}

void cel_charge(struct cel_run *run, uint64_t cost)
{
    if (cost > COST_LIMIT - run->cost)
        cel_stop(run, "operation cancelled: actual cost limit exceeded");
    run->cost += cost;
}

uint64_t cel_scan_cost(size_t length)
{
    return (length + 9) / 10;
}

void cel_exert(struct cel_run *run, uint64_t effort)
{
    if (effort > EFFORT_LIMIT - run->effort)
        cel_stop(run, "operation cancelled: the selector needs too much time or memory");
    run->effort += effort;
}

void *cel_alloc(struct cel_run *run, size_t count, size_t size)
{
    cel_exert(run, count > EFFORT_LIMIT ? UINT64_MAX : count * size + sizeof(max_align_t));
    return arena_alloc(&run->arena, count * size);
}

void cel_draft(struct cel_run *run, const char *text, size_t length)
{
    cel_exert(run, length + CEL_STEP_EFFORT);
    buffer_append(&run->draft, text, length);
}

void cel_draft_format(struct cel_run *run, const char *format, ...)
{
    size_t before = run->draft.length;
    va_list args;

    va_start(args, format);
    buffer_vformat(&run->draft, format, args);
    va_end(args);
    cel_exert(run, 64 + run->draft.length - before);
}
