/* bindings.h: binds pods that are assumed to be on their nodes: writes their volumes and claims, waits for
 * them, and sends the bind. A pod's room stays taken until its bind is known to have failed. */
#pragma once
#include "control/scheduler/bindings_state.h"
#include "engine/reserve.h"

void bindings_start(struct bindings *bindings, const struct cycle *cycle, struct queued *entry,
                    const struct host *host);
/* For a gang, whose pods must all have entries. If one fails before any bind is sent, all are given back. */
bool bindings_start_together(struct bindings *bindings, const struct cycle *cycle,
                             const struct placement *placements, size_t count);
void bindings_assume_again(struct bindings *bindings, const struct pod *pod); /* if it is still being bound */
void bindings_notice(struct bindings *bindings, const struct change *change); /* after the queue has */

/* Puts a pod back in the queue, if its bind has not left and its room is then free at once. */
bool bindings_take_back(struct bindings *bindings, const struct pod *pod);
void bindings_resume(struct bindings *bindings);
bool bindings_are_in_flight(const struct bindings *bindings); /* some wait only for replies */
bool bindings_are_held_up(const struct bindings *bindings, atom namespace);
void bindings_abandon(struct bindings *bindings);
