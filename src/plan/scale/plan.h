/* plan.h: what the autoscaler has decided. wording/scale.h makes the sentences. */
#pragma once
#include "engine/cluster.h"
#include "model/device.h"
#include "model/group.h"
#include "model/profile.h"
#include "model/provisioning.h"

/* What a group's next node would be like. */
struct node_template {
    const struct node *node;
    LIST(pod) residents; /* static pods, and daemons whose DaemonSet is not known */
    LIST(resource) attach_limits;
    LIST(device_slice) slices; /* as the model has them */
    const struct template_reference *made_from;
    atom group_uid;
};
VALUE_TYPE(node_template, group_uid);

struct node_counts {
    int32_t ready, booting, unready, leaving;        /* registered */
    int32_t unregistered, long_unregistered, failed; /* machines */
};

static inline int32_t registered_nodes(const struct node_counts *counts)
{
    return counts->ready + counts->booting + counts->unready + counts->leaving;
}

struct group_plan {
    const struct node_group *group;
    struct node_counts counts;
    int32_t upcoming; /* nodes that are paid for and not ready yet */
    int32_t missing;  /* of the target, those that have no machine */
    int32_t increase;
    double price; /* of its next node, for an hour; 0 if it has none, which is not to be free */
    double cost;  /* of all its machines now, as the bill counts them */
    bool healthy;
    const struct node_template *template; /* NULL if nothing is known of its nodes */
    LIST(pod) residents;                  /* that each new node starts with */
    bool sampled;                         /* the template is that of a member in good health */
    struct pointers stuck;                /* machines that failed, or that never registered in time */
};

/* What stops a group from adding one more node. */
enum ceiling {
    CEILING_NONE,
    CEILING_CLOSED,    /* it cannot grow at all */
    CEILING_FROM_ZERO, /* it is empty, and may not start from there */
    CEILING_GROUP,
    CEILING_STEP,
    CEILING_NODES,
    CEILING_TOTAL,
};

VALUES_BEGIN
/* Why one group does not help a pod. */
struct group_refusal {
    atom detail;   /* why it is closed or, with no ceiling, why its node would not do; or NULL */
    atom resource; /* of CEILING_TOTAL */
    int64_t limit; /* that has been reached */
    enum ceiling ceiling;
    char padding[4];
};
VALUES_END
VALUE_TYPE(group_refusal, resource);

/* A pending pod that no node can take as things are. */
struct scale_need {
    const struct pod *pod;          /* it may be a stand-in */
    const void *subject;            /* of events: the pod, or a stand-in's group; or NULL */
    const struct group_plan *group; /* whose new or upcoming node takes it; NULL if it is unhelped */
    atom node; /* that one's name: GROUP#N for the Nth that the group gains, and GROUP#upcoming-N for one that
                  is paid for and has not registered */
    bool upcoming;
    LIST(group_refusal) refusals; /* if it is unhelped and scaling is not halted: one for each group */
    atom note;                    /* what comes before those, or NULL */
};

enum request_state {
    REQUEST_READY,    /* its pods fit on ready nodes */
    REQUEST_COMING,   /* they will, on new or upcoming ones */
    REQUEST_NO_ROOM,  /* for now */
    REQUEST_WAITING,  /* it cannot be judged yet */
    REQUEST_UNUSABLE, /* nor ever */
    REQUEST_OUTLIVED, /* it has waited too long */
    REQUEST_BOOKED,   /* it was provisioned, and its room is kept */
    REQUEST_CONSUMED, /* its pods have their nodes */
    REQUEST_EXPIRED,  /* its booking's time is up */
    REQUEST_STATE_COUNT,
};

extern const char *const request_state_names[REQUEST_STATE_COUNT];

/* On a ProvisioningRequest that is this autoscaler's, and has not ended. */
struct request_verdict {
    const struct provisioning_request *request;
    enum request_state state;
    struct scale_need lack; /* why it has no room or cannot be judged; it has no pod */
};

/* On a CapacityBuffer. Those of its pods that are neither ready nor coming are among the unhelped needs. */
struct buffer_verdict {
    const struct capacity_buffer *buffer;
    atom problem;            /* why it keeps no room, or NULL */
    const struct pod *model; /* as admitted */
    bool has_peers;          /* it is for a workload that has pods */
    atom quota;              /* that has lowered the count, or NULL */
    int64_t count;
    int64_t ready, coming; /* of those, how many have room on ready nodes, and on new or upcoming ones */
};

/* Why a node stays. The names are those of cluster_autoscaler_unremovable_nodes_count. */
enum keep_reason {
    KEEP_NONE,
    KEEP_DISABLED,
    KEEP_UNREADY,
    KEEP_UTILIZED,
    KEEP_GROUP_MINIMUM,
    KEEP_GROUP_BUSY,
    KEEP_TOTAL_MINIMUM,
    KEEP_BLOCKED,
    KEEP_NO_ROOM,
    KEEP_MAINTENANCE,
    KEEP_NO_SAVING, /* these two only when consolidating */
    KEEP_RECEIVING,
    KEEP_COUNT,
};

extern const char *const keep_reason_names[KEEP_COUNT];

/* Why a pod keeps its node, however much room there is elsewhere. */
enum pin_reason {
    PIN_NONE,
    PIN_NOT_SAFE_TO_EVICT, /* the subject is the annotation */
    PIN_UNREADABLE,
    PIN_GANG, /* the subject is its name */
    PIN_DEVICES,
    PIN_UNKNOWN_VOLUMES,
    PIN_NO_CONTROLLER,
    PIN_CUSTOM_CONTROLLER, /* the subject is its kind */
    PIN_LOCAL_STORAGE,     /* the subject is the volume */
    PIN_UNKNOWN_BUDGETS,
    PIN_SYSTEM_POD,
    PIN_BUDGET, /* the subject is the budget */
    PIN_FEW_REPLICAS,
    PIN_LAST_READY,
    PIN_COUNT,
};

struct scale_pin {
    enum pin_reason reason;
    atom subject;
    const struct pod *pod;
};

/* A verdict on one registered member of a group. */
struct scale_verdict {
    const struct group_plan *group;
    const struct node *node;
    const struct machine *machine;
    double utilization;
    double price;     /* for an hour; 0 if it has none */
    double idle_cost; /* what it costs beyond the cheapest room for its pods, as the plan leaves it */
    size_t swap;      /* the number of the swap that takes it away, from 1; or 0 */
    size_t pod_count; /* of those that would be evicted */
    bool ready, was_unneeded;
    bool in_turn; /* of a swap: its pods fit only if such nodes are emptied one by one, in this order */
    bool leaving; /* its removal has begun; it is kept only if it could no longer be emptied */
    enum keep_reason kept;
    struct scale_pin pin; /* of KEEP_BLOCKED, if that is what blocks */
    atom note; /* what the reason and the pin leave unsaid; people are shown scale_verdict_detail() */
};

/* A pod of a node that goes, and where it ends. */
struct scale_move {
    const struct pod *pod;
    atom to; /* a node's name, as in a scale_need; NULL if nothing replaces the pod */
    const struct pod *replacement;
};

/* Nodes that go together, and the nodes that are bought first to take their pods. Each swap saves money
 * without those after it. */
struct scale_swap {
    atom_list old_nodes, new_nodes; /* names */
    double old_price, new_price;
    size_t pod_count;
};

/* The pending pods that one new node is for. */
struct consignment {
    atom group_id;
    atom node;               /* NULL until it has registered */
    LIST(object) likenesses; /* one for each pod. Any like pod may take its place. */
    LIST(pod) pods;          /* without stand-ins */
};
VALUE_TYPE(consignment, pods);

/* A node that the plan buys. */
struct purchase {
    const struct node *node; /* as it was imagined */
    const struct group_plan *group;
    size_t swap; /* its number, from 1; or 0 if it is for pending pods or a minimum */
};

/* For an hour, of the groups' machines that have a price, upcoming ones included. */
struct bill {
    bool known; /* some group has a price */
    double before, after;
    double saving;    /* by removals and swaps, whatever is bought for pending pods */
    int32_t unpriced; /* the nodes that these leave out, new ones included */
};

struct scale_plan {
    VEC(struct group_plan) groups;
    struct node_counts counts; /* of the whole cluster */
    atom halted;               /* why nothing is scaled, or NULL */
    bool at_max_nodes;         /* that limit left a pod unhelped */
    atom ceiling_resource;     /* whose total limit did, or NULL */
    atom floor_resource;       /* whose total limit kept a node, or NULL */
    size_t pending_count;
    int64_t retry_in_ms;                /* until a pod that is too young is old enough; 0 if there is none */
    VEC(struct scale_need) needs;       /* sorted by pod */
    VEC(struct scale_verdict) verdicts; /* those that can go come in the order that they should */
    VEC(struct request_verdict) requests; /* the booked ones first, then the oldest */
    VEC(struct buffer_verdict) buffers;   /* sorted */
    VEC(struct purchase) purchases;
    struct pointers consignments; /* if it buys by price */
    VEC(struct scale_move) moves; /* sorted by pod */
    VEC(struct scale_swap) swaps; /* in the order in which they are made */
    struct bill bill;
    bool cut_short;           /* a search ran out of work, so a cheaper plan may exist; a warning says so */
    struct pointers warnings; /* atoms */
};

void scale_plan_free(struct scale_plan *plan);

/* Puts in `holds` a LIST(hold) for the moves from each node, under its name. The cluster must not show them.
 * Pods of other schedulers than the configuration's get none. */
void scale_list_holds(struct cluster *cluster, const struct config *config, const struct scale_move *moves,
                      size_t count, struct map *holds);
