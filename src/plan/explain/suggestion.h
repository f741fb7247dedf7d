/* suggestion.h: some remedies that together make a pod or a gang fit. */
#pragma once
#include "plan/explain/remedy.h"

enum { MOST_SUGGESTIONS = 5 };

struct suggestion {
    LIST(remedy) remedies; /* all of them are needed */
    atom node;             /* one that the pod then fits; NULL if it is the added one */
    const struct pod
        *member; /* if it makes a gang fit instead: one of the pods, all of which it may change */
    size_t fit_count;
    double cost;
};

struct suggestions {
    struct suggestion *items;
    size_t count, capacity;
};

static inline void suggestions_free(struct suggestions *suggestions)
{
    VEC_FREE(*suggestions);
}
