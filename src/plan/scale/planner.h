/* planner.h: the state of one decision while it is being made. */
#pragma once
#include "plan/scale/plan.h"
#include "plan/scale/request.h"

struct demand;
struct imagined;
struct lot;
struct supply;

struct demands {
    struct demand *items;
    size_t count, capacity;
};

struct scale_planner {
    const struct scale_request *request;
    const struct scale_options *options;
    struct cluster *cluster;
    struct scale_plan *plan;
    struct arena arena;

    VEC(struct supply) supplies; /* one for each group, in order */
    struct map squatted;         /* the names of nodes whose expendable pods are imagined away */
    struct map promised;         /* by a node's name: the title of a lot that counts on its room */
    struct map drivers;          /* by group: the list of those whose devices its nodes should have */
    int64_t node_total;          /* upcoming ones included */
    double *totals;              /* one for each limit */

    struct demands demands; /* single pods; but see lots_take_turns */
    VEC(struct lot *) lots;
    struct map request_lots; /* by ProvisioningRequest */
    struct map likenesses;
    size_t demand_count, stand_in_count; /* in lots too */
    struct bitset outside;               /* the slots that are not in the domain being tried */
    bool interdependent; /* placing one demand may help or hinder another on a different node */
    VEC(struct imagined) imagined;
    int64_t bought;
    uint64_t changes; /* grows whenever an earlier failure may no longer hold */
    uint64_t attempts;
};
