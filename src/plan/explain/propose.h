/* propose.h: the remedies for one obstacle on one node. */
#pragma once
#include "plan/explain/remedy.h"

struct trial {
    struct setting *setting;
    const struct profile *profile;
    const struct pod *pod;
    atom node;
};

/* Adds remedies that clear, or are a step towards clearing, the node's first obstacle. False if it has none.
 */
bool propose_remedies(struct trial trial, struct pointers *remedies);
