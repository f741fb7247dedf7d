/* random.h: a seeded generator (SplitMix64) for tie-breaks and jitter. Not for secrets. */
#pragma once
#include <stdint.h>

struct random {
    uint64_t state; /* any seed will do */
};

static inline uint64_t random_next(struct random *random)
{
    uint64_t mixed = random->state += 0x9e3779b97f4a7c15U;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

static inline uint64_t random_below(struct random *random, uint64_t bound)
{
    return bound > 1 ? random_next(random) % bound : 0;
}
