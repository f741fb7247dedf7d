#include "engine/resource_column.h"

#include <math.h>

enum { CACHE_LINE = 64 };

/* It is one block, aligned by hand: glibc's aligned_alloc cannot use again what it has freed. */
struct resource_column *resource_column_new(atom resource, size_t capacity)
{
    size_t words = capacity / 64;
    struct resource_column *column =
        xcalloc(1, sizeof *column + CACHE_LINE + 3 * capacity * (sizeof(double) + sizeof(uint16_t)) +
                       words * (sizeof(double) + sizeof(uint64_t)));
    char *start = (char *)(column + 1);

    column->resource = resource;
    column->allocatable = (void *)(start + -(uintptr_t)start % CACHE_LINE);
    column->requested = column->allocatable + capacity;
    column->scored = column->requested + capacity;
    column->requested_share = (void *)(column->scored + capacity);
    column->scored_share = column->requested_share + capacity;
    column->smallness = column->scored_share + capacity;
    column->surely_free = (void *)(column->smallness + capacity);
    column->offered = (struct bitset){(void *)(column->surely_free + words), words};
    column->smallest = INFINITY;
    return column;
}

void resource_column_free(struct resource_column *column)
{
    free(column);
}

static uint16_t share_of(double part, double whole)
{
    return part < whole ? (uint16_t)(part / whole * WHOLE_SHARE) : WHOLE_SHARE;
}

static void set_smallness(struct resource_column *column, size_t slot)
{
    column->smallness[slot] = (uint16_t)MIN(column->smallest / column->allocatable[slot] * 65536, UINT16_MAX);
}

void resource_column_set_allocatable(struct resource_column *column, size_t slot, int64_t amount)
{
    double allocatable = (double)amount;

    column->allocatable[slot] = allocatable;
    bitset_set(column->offered, slot, allocatable > 0);
    if (allocatable <= 0)
        return;
    if (allocatable < column->smallest) {
        column->smallest =
            allocatable - floor(allocatable / 16); /* so that ever smaller nodes seldom do this */
        BITSET_EACH (other, column->offered)
            set_smallness(column, other);
    }
    set_smallness(column, slot);
}

void resource_column_set_used(struct resource_column *column, size_t slot, int64_t requested, int64_t scored)
{
    double whole = column->allocatable[slot];

    column->requested[slot] = (double)requested;
    column->scored[slot] = (double)scored;
    column->surely_free[slot / 64] = MIN(column->surely_free[slot / 64], whole - (double)requested);
    column->requested_share[slot] = share_of((double)requested, whole);
    column->scored_share[slot] = share_of((double)scored, whole);
}

static inline uint64_t word_short_of(const struct resource_column *column, size_t base, double asked)
{
    uint64_t lacking = 0;

    for (uint64_t i = 0; i < 64; i++)
        lacking |= (uint64_t)(asked > column->allocatable[base + i] - column->requested[base + i]) << i;
    return lacking;
}

static double least_free(const struct resource_column *column, size_t base)
{
    enum { LANES = 8 }; /* so that no minimum waits for the one before */
    double lanes[LANES], least = INFINITY;

    for (size_t i = 0; i < LANES; i++)
        lanes[i] = INFINITY;
    for (size_t slot = base; slot < base + 64; slot += LANES) {
        for (size_t i = 0; i < LANES; i++)
            lanes[i] = MIN(lanes[i], column->allocatable[slot + i] - column->requested[slot + i]);
    }
    for (size_t i = 0; i < LANES; i++)
        least = MIN(least, lanes[i]);
    return least;
}

VECTORISED void resource_column_keep_short(const struct resource_column *column, double asked,
                                           struct bitset nodes)
{
    const double *surely_free = column->surely_free;
    uint64_t *words = nodes.words, any = 0;

    for (size_t word = 0; word < nodes.word_count; word++)
        any |= words[word] &= -(uint64_t)(asked > surely_free[word]);
    for (size_t word = 0; any && word < nodes.word_count; word++) {
        if (!nodes.words[word])
            continue;
        uint64_t lacking = word_short_of(column, word * 64, asked);
        if (!lacking)
            column->surely_free[word] = least_free(column, word * 64);
        nodes.words[word] &= lacking;
    }
}
