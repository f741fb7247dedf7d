/* suggest.h: the smallest changes that would make a pod fit. Each suggestion is tried in a what-if, and none
 * of its remedies can be left out. Its values last until the next sweep. */
#pragma once
#include "plan/explain/explanation.h"
#include "plan/explain/remedy.h"

struct suggestion {
    LIST(remedy) remedies; /* all of them are needed */
    atom node;             /* one that the pod then fits; NULL if it is the added one */
    size_t fit_count;
    double cost;
};

struct suggestions {
    struct suggestion *items;
    size_t count, capacity;
};

/* The least drastic first, for a full explanation of a pending pod. With `only`, those that open that node.
 */
struct suggestions suggest(struct setting *setting, const struct explanation *explanation, atom only);
void suggestions_free(struct suggestions *suggestions);
