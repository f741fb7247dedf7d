/* liveness.h: whether any process is running a roll, which only the roll's Lease can tell. */
#pragma once
#include "control/roller/status.h"
#include "kube/client.h"
#include "plan/warnings.h"

#define ROLL_LEASE_DURATION_MS (8 * SECOND_MS) /* how long a roll that was killed holds up the next */

atom roll_lease_name(atom revision);

/* Settles the `run` of a status, or warns of why it cannot. It runs the loop, and so sweeps values, for up to
 * the Lease's duration. */
void roll_status_ask_lease(struct roll_status *status, struct client *client, const char *namespace,
                           struct warnings *warnings);
