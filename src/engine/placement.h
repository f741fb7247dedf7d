/* placement.h: deciding and committing in one call each, for plans and for the scheduler. */
#pragma once
#include "engine/preemption.h"

/* Puts the pod on a node that it fits, with what it needs there (reserve.h). Returns the placed copy. */
const struct pod *cluster_place(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                                const struct host *host);

struct decision_options {
    const struct bitset *among; /* the nodes to try; NULL for all */
    bool preempt;               /* look for victims if nothing fits */
    bool explain;               /* word a failure */
    int64_t now_s;
    struct preemption_effort *effort; /* may be NULL */
};

/* Its values last until the next sweep. */
struct decision {
    const struct host *host; /* NULL if the pod can go nowhere */
    LIST(pod) victims;       /* who must leave `host` first */
    atom message;            /* why no node fits as things are, if asked for */
};

/* Where the pod would go now. Changes nothing. */
struct decision cluster_decide(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                               struct decision_options options, struct random *random);

/* Decides, then removes the victims and places the pod, as if every step took no time. */
struct decision cluster_schedule(struct cluster *cluster, const struct profile *profile,
                                 const struct pod *pod, struct decision_options options,
                                 struct random *random);
