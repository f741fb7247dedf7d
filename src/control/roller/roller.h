/* roller.h: `berth roll`. It plans first, and changes nothing if anything blocks. Then, a wave at a time, it
 * has an evacuation empty the nodes, runs the command, waits for them to be back and lets go of them.
 *
 * Each step is on the node's record before it is taken, so running the roll again carries on from there. The
 * records keep rolls of different revisions apart, and a Lease keeps two runs of one revision apart. */
#pragma once
#include "control/roller/liveness.h"
#include "control/roller/status.h"
#include "control/roller/survey.h"
#include "control/task.h"

struct roller;

/* It campaigns for its Lease on `runtime`, which must have no other election. */
struct roller *roller_new(struct runtime *runtime, const struct roller_options *options, atom_list pool,
                          struct observer observer);
void roller_free(struct roller *roller); /* takes NULL */

struct task *roller_task(struct roller *roller);   /* it fails with ERROR_BLOCKED if its plan has blockers */
atom roller_revision(const struct roller *roller); /* NULL until it has started */

/* Once its task has ended: sends the last events and gives up the Lease, running the loop briefly. */
void roller_wind_down(struct roller *roller);
