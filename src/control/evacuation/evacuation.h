/* evacuation.h: empties nodes, for a drain, a roll or a scale-down alike, or takes from them the pods that a
 * rebalance chooses.
 *
 * It marks the nodes, and then plans, publishes the plan's holds and its turns at the workloads, evicts one
 * wave and awaits the replacements, until the server confirms that the nodes are empty. It plans each wave
 * from the cluster as it is, so it needs little memory of its own, and keeps that on the nodes. It never
 * blocks or prints, and has no deadline but an operator's: its owner steps it, and stops it when it has
 * waited long enough. */
#pragma once
#include "control/evacuation/policy.h"
#include "control/evacuation/rights.h"

/* What its runtime must follow. Without Deployments it is less exact about those that are scaled meanwhile.
 */
#define EVACUATION_KINDS (KIND_BIT(KIND_COUNT) - 1 - KIND_BIT(KIND_LEASE) - SCALER_KINDS)

struct evacuation;

/* It carries on where an earlier drain or roll of the nodes stopped. `policy` is borrowed. */
struct evacuation *evacuation_new(struct runtime *runtime, const struct evacuation_policy *policy,
                                  atom_list nodes, struct observer observer);
void evacuation_free(struct evacuation *evacuation); /* takes NULL; its holds and turns are left to lapse */

/* For each change to the mirror. */
void evacuation_observe(struct evacuation *evacuation, const void *before, const void *after);

/* DONE when the nodes are empty. Without `may_evict`, it waits rather than ask another pod to leave. After a
 * failure, only stop or free it. */
enum progress evacuation_step(struct evacuation *evacuation, bool may_evict, struct error *err);
struct delay evacuation_delay(const struct evacuation *evacuation);

/* Gives up. Its next steps end every surge and take its notices down, and it returns how long they deserve.
 * The nodes stay cordoned, unless that was on trial. One that is interrupted also keeps its taint, for the
 * replacements that are still on their way. */
int64_t evacuation_stop(struct evacuation *evacuation, bool interrupted);
bool evacuation_is_undone(
    const struct evacuation *evacuation); /* it has taken back the cordon of every node */

/* For a roll, whose pods may wait for their nodes. While those are away, the first keeps other evacuations
 * off such a workload's last replica. Once they are back, the second makes the next steps wait for the pods.
 */
void evacuation_stand_by(struct evacuation *evacuation);
void evacuation_settle(struct evacuation *evacuation);

/* Drops the blockers that are only another evacuation's doing, and so are worth waiting out. Returns how many
 * are left. */
size_t evacuation_keep_blockers(const struct runtime *runtime, struct blocker *blockers, size_t count);
