/* health.h: runs the health command, again and again, until it passes. */
#pragma once
#include "control/roller/options.h"
#include "control/task.h"

struct health_check;

/* `nodes` are those that were updated last. The rest is borrowed. */
struct health_check *health_check_new(const struct task *task, const struct roller_options *options,
                                      atom_list nodes);
void health_check_free(struct health_check *check); /* takes NULL; kills a command that still runs */

enum progress health_check_step(struct health_check *check, struct error *err);
