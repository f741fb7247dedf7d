/* resource_scores.h: what the two plugins that score resources share. */
#pragma once
#include "engine/plugins/plugin.h"

/* One resource as a score sees it. A node that has none of it leaves it out. */
struct scored_resource {
    const double *allocatable, *used; /* by slot */
    double asked;
    int32_t weight;
};

struct scored_resources {
    struct scored_resource *items;
    size_t count;
};

/* Those of the `weighted` resources that apply to this pod. With `defaults`, a container that names no cpu or
 * memory counts as a small one. */
struct scored_resources scored_resources(const struct attempt *attempt, LIST(resource) weighted,
                                         bool defaults);
