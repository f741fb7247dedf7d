/* scale_outcome.h: a scale plan carried out on a cluster in memory, so that it can be shown. */
#pragma once
#include "engine/cluster.h"
#include "plan/scale/scale.h"

/* The cluster while its new nodes had their pending pods. A zeroed one is empty. */
struct growth {
    struct kept_map nodes, objects;
};

void growth_record(void *growth, const struct cluster *cluster); /* a request's `preview` */
void growth_free(struct growth *growth);

/* Adds the new nodes, moves the pods, and takes away the nodes that go. */
void scale_plan_carry_out(struct cluster *cluster, const struct scale_plan *plan,
                          const struct growth *growth);
