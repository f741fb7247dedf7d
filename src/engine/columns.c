#include "engine/columns.h"

#include "base/simd.h"

/* Words are taken in halves, so that a node's bit and its value are equally wide and share a vector lane. */
static inline uint32_t half_at(struct bitset nodes, size_t base)
{
    return (uint32_t)(nodes.words[base / 64] >> (base % 64));
}

VECTORISED struct range column_range(const int32_t *column, struct bitset nodes)
{
    int32_t least[32], most[32];
    struct range range = {INT32_MAX, INT32_MIN};

    for (uint32_t i = 0; i < 32; i++) {
        least[i] = INT32_MAX;
        most[i] = INT32_MIN;
    }
    for (size_t base = 0; base < nodes.word_count * 64; base += 32) {
        uint32_t members = half_at(nodes, base);
        if (!members)
            continue;
        for (uint32_t i = 0; i < 32; i++) {
            int32_t mask = -(int32_t)(members >> i & 1), value = column[base + i] & mask;
            least[i] = MIN(least[i], value | (INT32_MAX & ~mask));
            most[i] = MAX(most[i], value | (INT32_MIN & ~mask));
        }
    }
    for (uint32_t i = 0; i < 32; i++) {
        range.least = MIN(range.least, least[i]);
        range.most = MAX(range.most, most[i]);
    }
    return range;
}

VECTORISED void column_add_on(int32_t *column, struct bitset nodes, int32_t amount)
{
    for (size_t base = 0; base < nodes.word_count * 64; base += 32) {
        uint32_t members = half_at(nodes, base);
        if (!members)
            continue;
        for (uint32_t i = 0; i < 32; i++)
            column[base + i] += amount & -(int32_t)(members >> i & 1);
    }
}

VECTORISED void column_add_weighted(int32_t *restrict column, const int32_t *restrict other, int32_t weight,
                                    struct bitset nodes)
{
    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            column[slot] += other[slot] * weight;
    }
}

VECTORISED void column_add_by_domain(int32_t *restrict column, const int32_t *restrict values,
                                     const uint32_t *restrict domain_of, struct bitset nodes)
{
    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            column[slot] += values[domain_of[slot]];
    }
}

static inline uint64_t word_at_least(const int32_t *values, int32_t least)
{
    int8_t flags[64];

    for (size_t i = 0; i < 64; i++)
        flags[i] = (int8_t) - (values[i] >= least);
    return word_of_flags(flags);
}

VECTORISED void column_keep_at_least(const int32_t *column, int32_t least, struct bitset nodes)
{
    EACH_WORD (base, nodes)
        nodes.words[base / 64] &= word_at_least(column + base, least);
}

VECTORISED void column_keep_by_domain(const int32_t *values, const uint32_t *domain_of, int32_t least,
                                      struct bitset nodes)
{
    EACH_WORD (base, nodes) {
        int32_t by_node[64];
        for (size_t i = 0; i < 64; i++)
            by_node[i] = values[domain_of[base + i]];
        nodes.words[base / 64] &= word_at_least(by_node, least);
    }
}

VECTORISED void column_normalise(int32_t *column, int32_t most, bool reverse, struct bitset nodes)
{
    int32_t start = reverse ? 100 : 0, direction = reverse ? -1 : 1;

    EACH_WORD (base, nodes) {
        for (size_t slot = base; slot < base + 64; slot++)
            column[slot] = start + direction * to_score(100.0 * column[slot] / most);
    }
}

void column_clear(int32_t *column, struct bitset nodes)
{
    EACH_WORD (base, nodes)
        memset(column + base, 0, 64 * sizeof *column);
}
