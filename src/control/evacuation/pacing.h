/* pacing.h: whether a workload can spare a pod now, given what every other evacuation is doing to it.
 *
 * Evacuations take turns. Each writes its turn on its own node, waits until its mirror shows that, and then
 * looks at the other nodes. Nodes are watched in the order of their changes, so of two that write at once at
 * least one sees the other. Whoever sees another steps back, and tries again a random moment later. */
#pragma once
#include "control/evacuation/census.h"
#include "control/evacuation/scope.h"

/* How long a pod may take to become Ready before it seems stuck. */
#define POD_START_PATIENCE_S 300

/* A zeroed one is empty. */
struct pacing {
    struct kept_map short_since; /* by workload: since when it has lacked a pod that nothing explains */
};

void pacing_free(struct pacing *pacing);

/* Whether another's turn is still under way. `census` must have its workload. */
bool pacing_turn_lasts(const struct cluster *cluster, const struct census *census,
                       const struct disturbance *turn);

/* Whether some evacuation is in the middle of a turn at the pod's workload. */
bool pacing_is_disturbed(const struct cluster *cluster, const struct pod *pod, int64_t now_s);

struct pacing_question {
    const struct pod *pod;
    const struct census *census; /* with the pod's workload */
    int32_t taken;               /* how many Ready pods of the workload are to go before it, and have not */
    bool surged;                 /* its replacement comes first */
    int32_t awaited_placed;      /* how many placed pods the asker already waits for it to get back to */
};

bool pacing_applies(const struct pod *pod); /* it serves, so the workload would miss it */
/* Otherwise `why` says what to wait for. */
bool pacing_allows(struct pacing *pacing, const struct scope *scope, struct pacing_question question,
                   struct error *why);
