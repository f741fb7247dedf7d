/* planner.h: the state of one decision while it is being made. */
#pragma once
#include "plan/scale/plan.h"
#include "plan/scale/request.h"

struct demand;
struct imagined;
struct supply;

struct scale_planner {
    const struct scale_request *request;
    const struct scale_options *options;
    struct cluster *cluster;
    struct scale_plan *plan;
    struct arena arena;

    VEC(struct supply) supplies; /* one for each group, in order */
    struct map squatted;         /* the names of nodes whose expendable pods are imagined away */
    int64_t node_total;          /* upcoming ones included */
    double *totals;              /* one for each limit */

    VEC(struct demand) demands;
    bool interdependent; /* placing one demand may help or hinder another on a different node */
    VEC(struct imagined) imagined;
    int64_t bought;
    uint64_t changes; /* grows whenever an earlier failure may no longer hold */
    uint64_t attempts;
};
