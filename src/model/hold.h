/* hold.h: room that is kept on a node for pods that do not exist yet.
 *
 * Whoever plans to move a node's pods publishes the holds on that node, in its annotation berth/holds, and
 * renews them while it lives. A scheduler publishes those of a waiting gang in the status of one of its pods,
 * where the gang's own user cannot write. docs/holds.md has the format. */
#pragma once
#include "model/quantity.h"

#define ANNOTATION_HOLDS ATOM("berth/holds")
/* On a pod that `berth schedule` has bound into a hold. It tells planners that this scheduler keeps them. */
#define ANNOTATION_HOLD_KEPT ATOM("berth/hold-kept")

#define CONDITION_ROOM_HELD "berth/RoomHeld" /* its message is the list */

/* The owner of a gang's list, and the `controller_kind` of its holds. No pod uses them by arriving: the
 * search for a place for the gang drops them. */
#define HOLD_FOR_GANG ATOM("gang")

/* The owner of a rebalance's list. Unlike the others, it does not mean that its node is being emptied. */
#define HOLD_FOR_REBALANCE ATOM("rebalance")

/* The `controller_kind` of a hold for a pod that has no controller, and goes by its own name. */
#define HOLD_FOR_BARE_POD ATOM("Pod")

/* The owner of a new node's list, which is for the pending pods that it was bought for. */
#define HOLD_FOR_SCALE_UP ATOM("scale-up")

/* Among a hold's requests, it keeps all the devices of the node, since they cannot be counted in advance. */
#define HOLD_DEVICES ATOM("berth/devices")

enum { HOLD_LIMIT = 1000 }; /* in a list */

/* However far off its `until_s` is, a list that has not changed for this long has lapsed. */
#define HOLD_LONGEST_S 55

VALUES_BEGIN
/* A pod uses a hold by arriving, so nothing has to be written then, and a what-if undoes it. The holds for
 * one controller on one node are pooled: what is still held is the sum of their `count`s, less the pods that
 * have arrived beyond the least of their `present`s. */
struct hold {
    atom node_name;                                   /* where the room is */
    atom namespace, controller_kind, controller_name; /* whose pods may use it */
    atom pod_name;           /* of the only one that may, as in a StatefulSet; or NULL */
    LIST(resource) requests; /* of each pod, sorted, without "pods" */
    int32_t priority;        /* it keeps out only pods that are no more important */
    int32_t count;
    int32_t present; /* how many such pods the node had, and not terminating, when this was planned */
    bool sealed;     /* no pod may use it. Only in a what-if: see holds_seal */
    char padding[3];
};

struct hold_list {
    atom owner;       /* for people: "drain", "roll", "scale-down" or "rebalance" */
    LIST(hold) holds; /* a pod that could use several takes the first */
    atom problem;     /* why the annotation, or a hold in it, could not be read; or NULL */
    int64_t until_s;
};
VALUES_END

VALUE_TYPE(hold, requests);
VALUE_TYPE(hold_list, problem);
