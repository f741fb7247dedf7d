/* update.h: runs the command for a wave's drained nodes, all at once, and returns each node when it is back.
 */
#pragma once
#include "control/roller/options.h"
#include "control/task.h"

struct updates;

/* Everything is borrowed. The nodes that are not among the `drained` have had their command. */
struct updates *updates_new(const struct task *task, const struct roller_options *options, atom_list nodes,
                            atom_list drained);
void updates_free(struct updates *updates); /* takes NULL; kills the commands that still run */

/* A node that fails is marked degraded, and the others are seen through before this fails too. */
enum progress updates_step(struct updates *updates, struct error *err);
