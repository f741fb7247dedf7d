/* nearest.h: finds what a mistyped name was meant to be.
 *
 *     struct nearest nearest = {.typed = "explian"};
 *     nearest_offer(&nearest, "explain");
 *
 * Names are borrowed. */
#pragma once
#include "base/memory.h"

struct nearest {
    const char *typed;
    const char *best; /* NULL until a name is near enough; of equals, the first */
    size_t distance;
};

/* A name is near if a few slips explain it, or if what was typed is part of it. True if it is the new best.
 */
bool nearest_offer(struct nearest *nearest, const char *name);
