/* bitset.h: sets of small integers, 64 to a word. A bitset is a view: whoever made the words owns them. Both
 * sides of an operation have the same length. */
#pragma once
#include "base/arena.h"

#include <string.h>

struct bitset {
    uint64_t *words;
    size_t word_count;
};

#define BITSET_END SIZE_MAX

static inline struct bitset bitset_new(struct arena *arena, size_t word_count)
{
    return (struct bitset){arena_zeroed(arena, word_count, sizeof(uint64_t)), word_count};
}

static inline void bitset_assign(struct bitset to, struct bitset from)
{
    memcpy(to.words, from.words, to.word_count * sizeof *to.words);
}

static inline struct bitset bitset_copy(struct arena *arena, struct bitset from)
{
    struct bitset copy = {arena_alloc(arena, from.word_count * sizeof(uint64_t)), from.word_count};

    bitset_assign(copy, from);
    return copy;
}

static inline bool bitset_has(struct bitset set, size_t bit)
{
    return set.words[bit / 64] >> (bit % 64) & 1;
}

static inline void bitset_set(struct bitset set, size_t bit, bool member)
{
    uint64_t *word = &set.words[bit / 64];

    *word = (*word & ~(UINT64_C(1) << (bit % 64))) | (uint64_t)member << (bit % 64);
}

/* The first member that is at least `from`, or BITSET_END. */
static inline size_t bitset_next(struct bitset set, size_t from)
{
    uint64_t mask = ~UINT64_C(0) << (from % 64);

    for (size_t w = from / 64; w < set.word_count; w++, mask = ~UINT64_C(0)) {
        if (set.words[w] & mask)
            return w * 64 + (size_t)__builtin_ctzll(set.words[w] & mask);
    }
    return BITSET_END;
}

static inline bool bitset_is_empty(struct bitset set)
{
    return bitset_next(set, 0) == BITSET_END;
}

void bitset_intersect(struct bitset set, struct bitset other);
void bitset_unite(struct bitset set, struct bitset other);
void bitset_subtract(struct bitset set, struct bitset other);
bool bitset_overlaps(struct bitset a, struct bitset b);
bool bitset_is_within(struct bitset set, struct bitset other);
size_t bitset_count(struct bitset set);
size_t bitset_nth(struct bitset set, size_t rank); /* from 0; BITSET_END if there are too few */

#define BITSET_EACH(bit, set)                                                                                \
    for (size_t(bit) = bitset_next(set, 0); (bit) != BITSET_END; (bit) = bitset_next(set, (bit) + 1))
