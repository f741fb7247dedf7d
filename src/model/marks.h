/* marks.h: the records that drains, rolls and scale-downs keep on nodes, so that each can see the others and
 * be resumed or undone. They are stored formats (docs/coordination.md), which later versions must still read.
 *
 * A record that cannot be read has only its `problem`. */
#pragma once
#include "base/value.h"

#define ANNOTATION_DRAIN ATOM("berth/drain")
#define ANNOTATION_ROLL ATOM("berth/roll")
#define ANNOTATION_SCALE_DOWN ATOM("berth/scale-down")
#define ANNOTATION_DISTURBING ATOM("berth/disturbing")

enum holder { HOLDER_NONE, HOLDER_DRAIN, HOLDER_ROLL, HOLDER_SCALE_DOWN, HOLDER_REBALANCE };
enum roll_state { ROLL_WAITING, ROLL_DRAINING, ROLL_UPDATING, ROLL_RETURNING, ROLL_DONE, ROLL_DEGRADED };

/* Each ends with NULL. */
extern const char *const holder_names[];
extern const char *const roll_state_names[];

VALUES_BEGIN
/* A workload that is losing pods, and how many it must get back to. With no counts, it names the workload. */
struct awaited {
    atom kind, namespace, name;
    int32_t placed, ready;
};

struct drain_record {
    LIST(awaited) awaits;
    atom cordoned_by; /* the evacuation that set the cordon on trial, and may lift it while nobody else needs
                         it */
    atom problem;
    bool finished;
    char padding[7];
};

struct roll_record {
    atom revision;
    atom boot_id; /* from before the command */
    atom reason;  /* with `failed_step`, why it is degraded */
    atom problem;
    int64_t since_s;
    enum roll_state state, failed_step;
    bool cordoned;    /* by the roll, which may therefore uncordon it */
    bool managed;     /* and the server credits that cordon to berth, unless it has been set anew */
    bool keeps_drain; /* a drain has the node too, and its record must outlast the roll */
    char padding[5];
};

struct scale_down_record {
    atom problem;
    bool cordoned;  /* by the autoscaler */
    bool committed; /* its machine may be deleted at any moment, so nobody else may take it */
    char padding[6];
};

/* One evacuation's turn at a workload. It is over once `pods` have left and `awaited` is regained. */
struct disturbance {
    const struct awaited *awaited;
    atom_list pods; /* UIDs */
    atom evacuation;
    int64_t until_s;
    enum holder holder;
    bool stranded; /* a replacement waits for its node to return */
    char padding[3];
};

struct disturbance_list {
    LIST(disturbance) items;
    atom problem;
};

/* Each is NULL if the node has no such annotation. */
struct marks {
    const struct drain_record *drain;
    const struct roll_record *roll;
    const struct scale_down_record *scale_down;
    const struct disturbance_list *disturbing;
};
VALUES_END

VALUE_TYPE(awaited, name);
VALUE_TYPE(drain_record, problem);
VALUE_TYPE(roll_record, problem);
VALUE_TYPE(scale_down_record, problem);
VALUE_TYPE(disturbance, evacuation);
VALUE_TYPE(disturbance_list, problem);

/* A drain or a roll: someone has asked for it, and it keeps a drain's record on a cordoned node. */
static inline bool holder_is_maintainer(enum holder holder)
{
    return holder == HOLDER_DRAIN || holder == HOLDER_ROLL;
}

/* Both take NULL. */
static inline bool roll_is_unfinished(const struct roll_record *roll)
{
    return roll && !roll->problem && roll->state != ROLL_DONE;
}

/* On this node, and has not finished there. */
static inline bool roll_has_begun(const struct roll_record *roll)
{
    return roll_is_unfinished(roll) && roll->state != ROLL_WAITING;
}

/* The drain or roll that has a node, if any does. A drain has it for as long as the cordon stays. A record
 * that cannot be read counts, since a later berth may have written it. */
enum holder marks_maintainer(const struct marks *marks, bool cordoned);

/* The same, or else a scale-down. A rebalance gives way to any of them. */
enum holder marks_holder(const struct marks *marks, bool cordoned);

atom marks_problem(const struct marks *marks); /* of any of the records, or NULL */
bool disturbance_has_lapsed(const struct disturbance *disturbance, int64_t now_s);
