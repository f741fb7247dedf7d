/* explanation.h: what each node makes of one pod. Its values last until the next sweep. */
#pragma once
#include "engine/gang/gang.h"

/* One rule that a node fails. */
struct objection {
    enum plugin_id plugin;
    atom reason; /* kube-scheduler's words */
    atom detail; /* or NULL */
};

struct verdict {
    const struct node *node;
    VEC(struct objection) objections; /* in plugin order; none if the pod fits */
    bool set_aside;                   /* the node was never meant for the pod */
    double shortfall;                 /* the shares of its requests that are not free there, summed */
    int32_t total, scores[PLUGIN_COUNT];
};

/* Nodes that fail in the same way. */
struct verdict_group {
    atom phrase;  /* agrees with `count`: "have too little cpu and are cordoned" */
    atom example; /* of those set aside: "n1: needs pool=gpu, has pool=web"; or NULL */
    size_t count;
    struct pointers members; /* verdicts, the nearest miss first; none if the explanation is brief */
};

struct verdict_groups {
    struct verdict_group *items;
    size_t count, capacity;
};

struct gang_verdict {
    const struct gang_key *key; /* NULL if the pod is in no gang */
    int32_t minimum, bound, waiting, needed;

    /* The rest is set only if the gang decides, because the pod cannot go alone. */
    bool decides;
    enum gang_result result;
    atom cause;             /* unless it fits */
    atom domain;            /* where it would go or came nearest, if it must keep to one */
    LIST(pod) fitted;       /* in order, each with its node */
    const struct pod *next; /* the first that did not fit there; or NULL */
};

/* Once some pods that are terminating have gone, there is room. */
struct terminating_obstacle {
    const struct pod *pod; /* one of them; NULL if there are none */
    atom node;             /* that then fits */
    bool is_alone;
};

struct explanation {
    const struct pod *pod; /* taken off its node */
    const struct pod
        *judged; /* by the verdicts, once those before it in its gang are placed: `pod`, or `gang.next` */
    struct gang_verdict gang;
    const struct profile *profile;
    atom bound_to;
    size_t node_count, fit_count, meant_count;

    atom node;                          /* NULL if none fits without preemption */
    LIST(device_claim) claims;          /* as they would be allocated there */
    bool into_hold;                     /* room is held for it there */
    atom message;                       /* FailedScheduling's, if none fits */
    const struct candidate *preemption; /* or NULL */
    atom waiting;                       /* the victim that it waits for, described; or NULL */

    struct terminating_obstacle terminating; /* not sought if the explanation is brief */

    atom headline; /* what follows the pod's name in one short sentence: "fits on no node, because of taints"
                    */
    atom detail;   /* a sentence with what neither that nor the verdicts say; or NULL */
    atom cause;    /* as the headline, but in full, with names and amounts */
    atom summary;  /* the same without those, so that pods can be grouped by it */
    atom obstacle, limit; /* what rules out the nodes meant for it, both ways that terms.h says it; or NULL */
    bool refused;         /* for a reason that concerns no node in particular */
    bool undecided; /* no node was found, but a search stopped at its limit or what it needs is unknown */

    struct verdict_groups set_aside; /* in the order in which they were ruled out */
    struct verdict_groups rejected;  /* of the others; the largest first */
    VEC(struct verdict) verdicts;    /* by name */
    struct pointers ranking;         /* the verdicts that fit, the best first */
    struct pointers misses;          /* the others, the nearest first */
    unsigned scorers;                /* the PLUGIN_BIT of each plugin that scored */
};

static inline bool explanation_waits_for_gang(const struct explanation *explanation)
{
    return explanation->gang.decides && explanation->gang.result != GANG_FITS;
}

void explanation_free(struct explanation *explanation);

const struct verdict *explanation_verdict(const struct explanation *explanation,
                                          atom node_name); /* or NULL */

const char *reason_shortage(atom reason); /* "cpu" of "Insufficient cpu"; NULL of any other sort */
