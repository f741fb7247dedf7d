/* extender_round.h: asks each interested extender in turn about one pod, over several turns of the loop.
 * There is one round at a time, as extenders expect. */
#pragma once
#include "control/scheduler/advice.h"
#include "control/scheduler/pending.h"

/* Its owner fills in the first fields. */
struct extender_rounds {
    const struct extenders *extenders;

    /* One of these ends a round, unless it fails or its pod has gone. The cluster may have changed meanwhile.
     */
    void (*advised_on_nodes)(void *context, const struct cycle *cycle, struct queued *entry,
                             const struct advice *advice);
    void (*advised_on_victims)(void *context, const struct cycle *cycle, struct queued *entry,
                               LIST(candidate) candidates, struct setback setback);
    void *context;

    struct extender_round *current; /* or NULL */
    bool disturbed;                 /* set it on any change that could help a pod */
};

/* Each takes over a pod in which extenders are interested, and says whether it did. */
bool extender_round_on_nodes(struct extender_rounds *rounds, const struct cycle *cycle, struct queued *entry,
                             const struct attempt *attempt);
bool extender_round_on_victims(struct extender_rounds *rounds, const struct cycle *cycle,
                               struct queued *entry, LIST(candidate) candidates, struct setback setback);
void extender_round_abandon(struct extender_rounds *rounds);
