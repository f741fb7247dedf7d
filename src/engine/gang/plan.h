/* plan.h: the outcome of gang_decide. */
#pragma once
#include "engine/gang_rules.h"
#include "engine/reserve.h"

#define GANG_SEARCH_STOPPED " The search stopped at its limit."

enum gang_result {
    GANG_INCOMPLETE, /* too few of its pods exist, or are free of gates */
    GANG_UNFIT,
    GANG_AWAITS_VICTIMS,
    GANG_FITS_BY_PREEMPTION,
    GANG_FITS,
};

/* Its values last until the next sweep. */
struct gang_plan {
    enum gang_result result;
    struct gang gang;
    struct pointers waiting; /* the pods that it was chosen from, by name */
    int32_t needed;          /* how many more must be placed */

    /* If it fits: in the order in which to make them. Waiting pods that are left over then go alone. */
    VEC(struct placement) placements;
    LIST(pod) victims;

    /* Unless it fits as things are. */
    atom message;                           /* for each of its pods */
    atom cause;                             /* the same, without the gang's name */
    int32_t fitted;                         /* the most that were found to fit together */
    atom domain;                            /* where, as "rack=a"; NULL if it has no required topology */
    LIST(node) domain_nodes;                /* if `explain` was asked for */
    LIST(pod) fitted_pods;                  /* likewise: in order, each with its node */
    const struct pod *left_out;             /* the first that did not fit there; or NULL */
    const struct device_claim *stale_claim; /* of that pod, as in attempt.h */
    unsigned rejectors;                     /* as in attempt.h */
    const struct pod *awaited;              /* a victim that has yet to leave; or NULL */
    bool stopped_early;                     /* the search reached its limit, so a placement may exist */
    bool may_split;                         /* it has run, so replacements that do not all fit may go alone */
};

static inline bool gang_plan_goes_alone(const struct gang_plan *plan)
{
    return plan->may_split && plan->result <= GANG_UNFIT;
}

static inline void gang_plan_free(struct gang_plan *plan)
{
    pointers_free(&plan->waiting);
    VEC_FREE(plan->placements);
}
