/* machines.h: Cluster API's controllers, and the cloud behind them. A MachineDeployment has one MachineSet,
 * and a Machine's node has its name.
 *
 * Marked machines are deleted first and otherwise the oldest, so a wrong decrement costs a node that was to
 * stay. Nothing is drained. A group's annotation sim/boot says how long its machines take to register. */
#pragma once
#include "cluster/reconciler.h"

struct reconciler *machine_controllers_new(struct store *store);

/* A group of 0 to `most` nodes. It starts with NAME-1, NAME-2 and so on, which are Ready. */
void machine_group_add(struct store *store, const char *name, int replicas, int most, int millicpu);
