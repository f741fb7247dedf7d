/* columns.h: loops over columns of integers, indexed by slot. They skip the words in which `nodes` is empty.
 */
#pragma once
#include "base/bitset.h"

struct range {
    int32_t least, most;
};

/* Runs the statement for each word with members, with `base` as its first slot. */
#define EACH_WORD(base, set)                                                                                 \
    for (size_t(base) = 0; (base) < (set).word_count * 64; (base) += 64)                                     \
        if ((set).words[(base) / 64])

struct range column_range(const int32_t *column, struct bitset nodes); /* {INT32_MAX, INT32_MIN} if empty */
void column_clear(int32_t *column, struct bitset nodes);
void column_add_on(int32_t *column, struct bitset nodes, int32_t amount);

void column_add_weighted(int32_t *column, const int32_t *other, int32_t weight, struct bitset nodes);

/* Adds to each node the value of its domain. */
void column_add_by_domain(int32_t *column, const int32_t *values, const uint32_t *domain_of,
                          struct bitset nodes);

/* Keep the nodes whose value, or whose domain's value, is at least `least`. */
void column_keep_at_least(const int32_t *column, int32_t least, struct bitset nodes);
void column_keep_by_domain(const int32_t *values, const uint32_t *domain_of, int32_t least,
                           struct bitset nodes);

/* Replaces counts with 100·count/most, rounded down, or with 100 minus that. */
void column_normalise(int32_t *column, int32_t most, bool reverse, struct bitset nodes);

/* A score as an integer, kept between 0 and 100 even on nodes where the formula means nothing. */
static inline int32_t to_score(double score)
{
    score = score > 0 ? score : 0;
    return (int32_t)(score < 100 ? score : 100);
}
