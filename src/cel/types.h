/* types.h: static types, and matching them to signatures. */
#pragma once
#include "cel/datum.h"

struct cel_type {
    enum datum_kind kind;
    const struct cel_type *key;  /* a map's */
    const struct cel_type *item; /* what a list, a map or an optional holds */
    size_t nested;               /* how many types are within */
};

const struct cel_type *cel_simple_type(enum datum_kind kind); /* a collection holds dyn */

/* A type too large to compare quickly holds dyn instead, and is checked as it runs. */
const struct cel_type *cel_collection_type(struct arena *arena, enum datum_kind kind,
                                           const struct cel_type *key, const struct cel_type *item);

/* Reads one type of a signature, such as "map(A,list(string))", and a comma after it. */
const struct cel_type *cel_read_type(struct arena *arena, const char **text);
const char *cel_type_text(struct arena *arena, const struct cel_type *type);

/* The type that covers both, or NULL if they conflict. */
const struct cel_type *cel_common_type(struct arena *arena, const struct cel_type *a,
                                       const struct cel_type *b);

/* `bound` has what a signature's A and B stand for, or NULL so far. */
bool cel_type_fits(struct arena *arena, const struct cel_type *wanted, const struct cel_type *given,
                   const struct cel_type *bound[2]);
const struct cel_type *cel_bound_type(struct arena *arena, const struct cel_type *type,
                                      const struct cel_type *bound[2]);
bool cel_type_admits(const struct cel_type *type, struct datum datum); /* judges a list by its first item */
