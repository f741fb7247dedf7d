/* update_command.h: stands in for the shell that runs a roll's command. It knows three:
 *
 *     sleep 20s     works on the node for that long
 *     reboot 90s    ends at once, and the node is down for that long. It fails on a node that is down
 *     false
 */
#pragma once
#include "io/process.h"
#include "world.h"

struct process *update_command_start(struct world *world, struct loop *loop,
                                     const struct process_options *options);
void update_command_cancel(struct process *process);

int update_count(const struct world *world, const char *node); /* how often a command has started for it */
