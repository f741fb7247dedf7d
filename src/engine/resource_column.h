/* resource_column.h: what every node has and has given of one resource, by slot: exactly, and roughly in a
 * quarter of the memory. */
#pragma once
#include "base/bitset.h"
#include "base/cache.h"
#include "base/simd.h"
#include "base/value.h"

/* A share is a part of a node's allocatable, in 512ths of a percent. The sum of a node's share and a pod's is
 * rounded down four times, so the truth lies between it and SHARE_ERROR more. */
enum { SHARE_BITS = 9, WHOLE_SHARE = 100 << SHARE_BITS, SHARE_ERROR = 4 };

struct resource_column {
    struct cached cached;
    atom resource;

    /* Doubles, because they hold these integers exactly and divide in vector registers. */
    double *allocatable, *requested, *scored;
    double *surely_free;   /* by word: no node of it has less free. Whoever scans a word may raise it. */
    struct bitset offered; /* the nodes that have any */

    uint16_t *requested_share, *scored_share; /* at most WHOLE_SHARE; of no meaning outside `offered` */
    double smallest;                          /* no node that has any has less */
    uint16_t *smallness;                      /* `smallest` over the node's allocatable, in 65,536ths */
};

struct resource_column *resource_column_new(atom resource, size_t capacity);
void resource_column_free(struct resource_column *column);

/* What is used must be set after what is allocatable. */
void resource_column_set_allocatable(struct resource_column *column, size_t slot, int64_t amount);
void resource_column_set_used(struct resource_column *column, size_t slot, int64_t requested, int64_t scored);

/* Keeps those of `nodes` where `asked` exceeds what is free. */
void resource_column_keep_short(const struct resource_column *column, double asked, struct bitset nodes);

/* The share that would be taken with a pod whose share of the smallest node is `asked`. */
static inline uint16_t share_afterwards(uint16_t taken, uint16_t asked, uint16_t smallness)
{
    uint16_t more = high_half(asked, smallness), left = (uint16_t)(WHOLE_SHARE - taken);

    return (uint16_t)(taken + MIN(more, left));
}
