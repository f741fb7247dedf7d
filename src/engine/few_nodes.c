#include "engine/few_nodes.h"

#include "base/simd.h"

/* Each word writes two slots, whether it has them or not, since a branch on each would be mispredicted. */
VECTORISED struct few_nodes few_nodes_of(struct arena *arena, struct bitset nodes)
{
    uint32_t *slots = arena_alloc(arena, (bitset_count(nodes) + 2) * sizeof *slots), *next = slots;

    for (size_t word = 0; word < nodes.word_count; word++) {
        uint64_t left = nodes.words[word];
        uint32_t *end = next + __builtin_popcountll(left);
        do {
            for (int i = 0; i < 2; i++, left &= left - 1)
                *next++ = (uint32_t)(word * 64 + (size_t)__builtin_ctzll(left | UINT64_C(1) << 63));
        } while (left);
        next = end;
    }
    return (struct few_nodes){slots, (size_t)(next - slots)};
}

struct bitset few_nodes_lanes(struct arena *arena, struct few_nodes nodes)
{
    struct bitset lanes = bitset_new(arena, few_nodes_room(nodes) / 64);

    for (size_t base = 0; base < nodes.count; base += 64)
        lanes.words[base / 64] = UINT64_MAX >> (64 - MIN(nodes.count - base, 64));
    return lanes;
}

struct bitset few_nodes_lanes_in(struct arena *arena, struct few_nodes nodes, struct bitset set)
{
    struct bitset lanes = bitset_new(arena, few_nodes_room(nodes) / 64);

    for (size_t lane = 0; lane < nodes.count; lane++)
        bitset_set(lanes, lane, bitset_has(set, nodes.slots[lane]));
    return lanes;
}

const uint32_t *few_nodes_integers(struct arena *arena, struct few_nodes nodes, const uint32_t *column)
{
    uint32_t *values = arena_zeroed(arena, few_nodes_room(nodes), sizeof *values);

    for (size_t lane = 0; lane < nodes.count; lane++)
        values[lane] = column[nodes.slots[lane]];
    return values;
}

const double *few_nodes_doubles(struct arena *arena, struct few_nodes nodes, const double *column)
{
    double *values = arena_zeroed(arena, few_nodes_room(nodes), sizeof *values);

    for (size_t lane = 0; lane < nodes.count; lane++)
        values[lane] = column[nodes.slots[lane]];
    return values;
}
