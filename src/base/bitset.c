#include "base/bitset.h"

#include "base/simd.h"

VECTORISED void bitset_intersect(struct bitset set, struct bitset other)
{
    for (size_t w = 0; w < set.word_count; w++)
        set.words[w] &= other.words[w];
}

VECTORISED void bitset_unite(struct bitset set, struct bitset other)
{
    for (size_t w = 0; w < set.word_count; w++)
        set.words[w] |= other.words[w];
}

VECTORISED void bitset_subtract(struct bitset set, struct bitset other)
{
    for (size_t w = 0; w < set.word_count; w++)
        set.words[w] &= ~other.words[w];
}

VECTORISED bool bitset_overlaps(struct bitset a, struct bitset b)
{
    uint64_t common = 0;

    for (size_t w = 0; w < a.word_count; w++)
        common |= a.words[w] & b.words[w];
    return common != 0;
}

VECTORISED bool bitset_is_within(struct bitset set, struct bitset other)
{
    uint64_t outside = 0;

    for (size_t w = 0; w < set.word_count; w++)
        outside |= set.words[w] & ~other.words[w];
    return outside == 0;
}

VECTORISED size_t bitset_count(struct bitset set)
{
    size_t count = 0;

    for (size_t w = 0; w < set.word_count; w++)
        count += (size_t)__builtin_popcountll(set.words[w]);
    return count;
}

VECTORISED size_t bitset_nth(struct bitset set, size_t rank)
{
    for (size_t w = 0; w < set.word_count; w++) {
        uint64_t word = set.words[w];
        size_t members = (size_t)__builtin_popcountll(word);
        if (rank < members) {
            for (; rank > 0; rank--)
                word &= word - 1;
            return w * 64 + (size_t)__builtin_ctzll(word);
        }
        rank -= members;
    }
    return BITSET_END;
}
