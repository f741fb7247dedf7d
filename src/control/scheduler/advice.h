/* advice.h: the filter, prioritize and preempt verbs of the extender protocol. What extenders say is kept by
 * name, since the cluster changes while they think. */
#pragma once
#include "control/mirror.h"
#include "control/scheduler/extenders.h"
#include "engine/preemption.h"

struct opinion {
    atom node_name; /* retained, as is `veto` */
    atom veto;
    bool vetoed, curable;
    double score;
    size_t last_listed; /* by which answer */
};

/* A zeroed one is empty. */
struct advice {
    struct map opinions; /* by node name: one for each node that extenders are asked about */
    size_t approved, answers;
};

void advice_init(struct advice *advice, const struct attempt *attempt); /* for the nodes that fit */
void advice_free(struct advice *advice);

/* The request of the filter and prioritize verbs. */
void advice_ask_about_nodes(const struct advice *advice, const struct mirror *mirror,
                            const struct extender *settings, const struct pod *pod, struct buffer *body);
void advice_take_filter(struct advice *advice, const struct extender *settings, const struct doc *answer);
void advice_take_priorities(struct advice *advice, const struct extender *settings, const struct doc *answer);

/* Applies the vetoes to a new attempt, and the scores if any node is left, which it returns. Nodes that
 * extenders were not asked about are ruled out. */
bool advice_apply(const struct advice *advice, struct attempt *attempt);

void advice_ask_about_victims(LIST(candidate) candidates, const struct mirror *mirror,
                              const struct extender *settings, const struct pod *pod, struct buffer *body);

/* The candidates that the answer keeps, with its victims. With `only_narrow`, it may name no others. */
LIST(candidate) advice_take_victims(LIST(candidate) candidates, const struct cluster *cluster,
                                    const struct doc *answer, bool only_narrow);

/* Those of the candidates whose node and victims are still there, with the victims as they are now. */
LIST(candidate) candidates_refresh(LIST(candidate) candidates, const struct cluster *cluster);
