/* roller_parts.h: what the roller's files share. */
#pragma once
#include "control/roller/roller.h"
#include "kube/events.h"

struct roller {
    struct link *link;
    const struct roller_options *options;
    atom_list pool;
    atom revision;
    struct drainer *drainer;
    struct recorder *recorder;
};

/* Moves a node's record on, with the marks that go with the state, and writes an event. `reason` is for
 * ROLL_DEGRADED. */
bool roller_set_state(struct roller *roller, atom name, enum roll_state state, const char *reason,
                      struct error *err);

/* Runs the command for each of the drained nodes at once, and returns each node when it is back. One that
 * fails is marked degraded, and the others are still seen through. */
bool roller_update(struct roller *roller, atom_list names, struct error *err);
