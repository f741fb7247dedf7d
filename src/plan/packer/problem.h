/* problem.h: a packing problem, in numbers alone. It stands for placement rules only as far as they guide a
 * search: the engine has the last word on every answer. */
#pragma once
#include "base/bitset.h"
#include "base/vec.h"

enum { PACK_DIMENSIONS = 8, PACK_TAG_WORDS = 4, PACK_NONE = -1 };

struct amounts {
    double of[PACK_DIMENSIONS];
};

/* Two items never share a bin if one bears a tag that the other shuns. */
struct tags {
    uint64_t borne[PACK_TAG_WORDS], shunned[PACK_TAG_WORDS];
};

/* Like items. */
struct pile {
    struct amounts size;
    struct tags tags;
    struct bitset sites; /* that could take one */
    int32_t count;
    int32_t home; /* the site that they are in, and leave only if it closes; or PACK_NONE */
};

enum tenure {
    TENURE_FOR_SALE,
    TENURE_IDLE,     /* it exists, and costs nothing unless it is used */
    TENURE_OCCUPIED, /* it is the home of some piles */
    TENURE_FIXED,    /* it stays, whatever is in it */
};

/* A bin that exists, or a kind that can be bought. */
struct site {
    enum tenure tenure;
    struct amounts room; /* beside the items whose home it is */
    double price;        /* what it adds to a packing's cost while it is open */
    int32_t stock;       /* if it is for sale */
    int32_t family;      /* may be PACK_NONE, unless it is for sale */
};

/* No packing both buys from a family and closes one of its homes. */
struct family {
    int32_t size;  /* the smaller gets a bin that either could supply */
    int32_t spare; /* how many of its homes may close */
};

/* A zeroed one is empty. */
struct pack_problem {
    size_t dimensions;
    VEC(struct pile) piles;
    VEC(struct site) sites;
    VEC(struct family) families;
    int64_t most_bought;
    bool limit_lasts;   /* so dearer bins are worth buying if more items fit in that many */
    int64_t work_limit; /* about one for each test of an item against a bin */
};

struct bin {
    int32_t site;
    VEC(int32_t) guests; /* a pile for each item whose home it is not */
    double worth;        /* of those, at the problem's unit prices */
};

struct bins {
    struct bin *items;
    size_t count, capacity;
};

void pack_problem_free(struct pack_problem *problem);
void bins_free(struct bins *bins);

static inline void tag_set(uint64_t words[PACK_TAG_WORDS], size_t tag) /* tags that collide only cost room */
{
    words[tag / 64 % PACK_TAG_WORDS] |= UINT64_C(1) << tag % 64;
}

static inline double amounts_dot(const struct amounts *a, const struct amounts *b, size_t dimensions)
{
    double sum = 0;

    for (size_t d = 0; d < dimensions; d++)
        sum += a->of[d] * b->of[d];
    return sum;
}

static inline void amounts_add(struct amounts *sum, const struct amounts *more, double times,
                               size_t dimensions)
{
    for (size_t d = 0; d < dimensions; d++)
        sum->of[d] += times * more->of[d];
}

static inline bool amounts_fit(const struct amounts *size, const struct amounts *room, size_t dimensions)
{
    for (size_t d = 0; d < dimensions; d++) {
        if (size->of[d] > room->of[d])
            return false;
    }
    return true;
}
