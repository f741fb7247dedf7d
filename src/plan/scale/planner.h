/* planner.h: what the scale*.c files share while one plan is made. */
#pragma once
#include "plan/scale/scale.h"

enum node_state { NODE_READY, NODE_BOOTING, NODE_UNREADY, NODE_LEAVING };

/* A group, as a source of nodes. */
struct supply {
    struct group_plan *plan;
    size_t index;
    atom closed;      /* why it cannot grow at all, or NULL */
    bool last_resort; /* one of its machines has failed */
    int64_t priority;
    int32_t imagined, bought; /* nodes; the first includes the second */
    struct pointers made;     /* for each node so far, a list of it, its CSINode and its resident pods */
    LIST(pod) residents;
    LIST(resource) room; /* what those pods leave */
};

/* Pending pods that differ only in name, so that one's failure speaks for the others. */
struct likeness {
    size_t rank;
    uint64_t failed_at;     /* the planner's `changes` when one last failed */
    struct bitset hopeless; /* the supplies whose nodes can never take one */
    atom message;
};

struct demand {
    const struct pod *pod;
    const struct profile *profile;
    struct likeness *likeness;
    double size;
    bool was_placed;  /* by the first packing */
    bool passed_over; /* by that, although some group's node could take it */
    atom node_name;   /* where it is placed, or NULL */
};

/* A node that is imagined: upcoming, or to be bought. */
struct imagined {
    struct supply *supply;
    const struct host *host;
    bool upcoming;
};

struct planner {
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

/* scale.c */
void scale_taint(struct cluster *cluster, const struct node *node, atom key); /* with NoSchedule */

/* survey.c */
enum node_state scale_member_state(const struct planner *planner, const struct node_group *group,
                                   const struct member *member); /* it has a node */
bool scale_is_passing_taint(const struct scale_options *options, const struct taint *taint);
atom scale_gpu_resource(const struct node *node); /* or NULL */
int64_t scale_capacity(const struct node *node, atom resource);
void scale_survey(struct planner *planner);
void scale_count_node(struct planner *planner, const struct node *node, int sign); /* in the totals */

/* supply.c and balance.c */
void supply_prepare(struct planner *planner, struct supply *supply);
const struct host *supply_add_node(struct planner *planner, struct supply *supply, bool upcoming);
void supply_imagine_ready(struct planner *planner, struct supply *supply, const struct node *booting);
void supply_forget_nodes(struct planner *planner, size_t keep); /* bought ones, as their what-if is undone */
bool supplies_are_similar(const struct scale_options *options, const struct supply *a,
                          const struct supply *b);

enum ceiling { CEILING_NONE, CEILING_GROUP, CEILING_STEP, CEILING_NODES, CEILING_TOTAL };

/* What stops it from adding one more node. */
enum ceiling supply_ceiling(const struct planner *planner, const struct supply *supply);
const struct total_limit *supply_exceeded_limit(const struct planner *planner, const struct supply *supply);
atom supply_describe_ceiling(const struct planner *planner, const struct supply *supply); /* or NULL */

/* demand.c */
void demands_gather(struct planner *planner);
void demands_place_on_ready_nodes(struct planner *planner, bool (*chosen)(const struct pod *pod));
void demands_sort_for_packing(struct planner *planner);
void demands_place_as_meant(struct planner *planner); /* on the upcoming nodes that were bought for them */

/* Each tries one place and, if the pod fits, puts it there. */
bool demand_place_on(struct planner *planner, struct demand *demand, const struct host *host);
bool demand_place_anywhere(struct planner *planner, struct demand *demand);
bool demand_place_on_new_node(struct planner *planner, struct demand *demand, struct supply *supply);

/* scale_up.c, unhelped.c, blockers.c and scale_down.c */
void scale_up(struct planner *planner);
void scale_list_needs(struct planner *planner);
atom scale_find_blocker(const struct planner *planner, const struct host *host); /* or NULL */
void scale_down(struct planner *planner);
