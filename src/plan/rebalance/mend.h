/* mend.h: moves the pods that miss a goal, the worst placed first, which takes the fewest moves. */
#pragma once
#include "plan/rebalance/planner.h"

/* The placed pods, in sets that every placement rule sees alike. A zeroed one is empty. */
struct families {
    struct family *items;
    size_t count, capacity;
};

struct families families_find(const struct rebalancing *planner);
void families_free(struct families *families);

/* For a goal that has a gauge. */
void mend(struct rebalancing *planner, const struct families *families, const struct mandate *mandate);
