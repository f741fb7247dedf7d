/* removal.h: removing one machine. Each step looks at the caches and sends the one write that is missing,
 * with a precondition, so a step can be repeated, or taken up by another leader, without harm.
 *
 * The mark records the group's generation, and the replicas are lowered only while the group still has that
 * generation. Lowering them ends it, so one mark can never shrink a group twice. */
#pragma once
#include "control/autoscaler/emptying.h"
#include "control/autoscaler/groups.h"
#include "control/autoscaler/rights.h"
#include "control/surge.h"

/* kube-apiserver gives up on a request after a minute. */
#define ORPHANED_WRITE_MS INT64_C(70000)

enum removal_step {
    STEP_TAKE,
    STEP_CHECK, /* waits for a plan that is made after the pause */
    STEP_DRAIN,
    STEP_DELAY,  /* for whoever has annotated the node to ask for that */
    STEP_SHRINK, /* commits the node, marks the machine, lowers the replicas, and waits for the deletion */
    STEP_UNDO,
    STEP_DONE,
};

/* Its values are retained. */
struct removal {
    struct scaling *scaling;
    struct group_state *group;
    const struct machine *machine; /* as it was at the start */
    const struct node *node;       /* likewise; NULL if it never registered */
    const char *reason;            /* as in cluster_autoscaler_scaled_down_nodes_total; NULL without a node */
    bool occupied, delayed;
    double swapped_price; /* of the node, if it goes in the swap that is under way; or 0 */

    enum removal_step step;
    int64_t step_ms;      /* when that began */
    struct errand errand; /* for the node */
    struct scaling_clearance clearance;
    struct emptying emptying;
    struct surger surger; /* ends what an emptying that stopped has left */
    bool surges_ended;

    /* For the machine and its group. */
    struct call *call;
    int64_t retry_ms;
    atom trouble;               /* with the last request */
    const void *written;        /* the object that it was to change */
    bool unseen;                /* it succeeded, and the cache may not show that yet */
    int64_t uncertain_until_ms; /* a write that lowers the replicas may take effect until then */
};

struct removal *removal_begin(struct scaling *scaling, const struct node_group *group, struct member member,
                              const char *reason, enum removal_step step);
struct removal *removal_of(const struct scaling *scaling, const struct machine *machine); /* or NULL */
void removal_drain(struct removal *removal);                   /* the pods that are on its node now */
void removal_cancel(struct removal *removal, const char *why); /* the node turns out to be needed */

void removals_observe(const struct scaling *scaling, const void *before, const void *after);
void removals_step(struct scaling *scaling);
void removals_abandon(struct scaling *scaling); /* to the next leader, which may be this one */
