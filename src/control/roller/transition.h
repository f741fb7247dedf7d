/* transition.h: moves a node's roll record on, with the marks that go with each state. */
#pragma once
#include "control/errand.h"

/* Zero it, and set the first fields. */
struct transitions {
    struct errand errand;
    const struct observer *observer;
    atom revision; /* its owner retains it, and `node_uid` */
    atom node_uid; /* optional: of a node that is known to have had the roll's record */
    bool reboots;
    enum roll_state failed_step; /* optional: for ROLL_DEGRADED, in place of the state that the node is in */

    /* Private. */
    enum roll_state state;
    const char *reason;
    bool was_cordoned, uncordoned;
};

/* As errand_edit. It also writes an event, and tells the observer. `reason` is for ROLL_DEGRADED. It fails
 * with ERROR_NODE_TAKEN if the node has lost its record. */
enum progress roll_transition(struct transitions *transitions, atom node, enum roll_state state,
                              const char *reason, struct error *err);

/* Takes the roll's record off a node that it has only claimed. */
enum progress roll_unclaim(struct transitions *transitions, atom node, struct error *err);
