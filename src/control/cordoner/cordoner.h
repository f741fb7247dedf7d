/* cordoner.h: `berth cordon`, `berth uncordon` and `berth roll --abandon`: one change to each node in turn. A
 * node that fails is told of, and the others are still tried. */
#pragma once
#include "control/task.h"

enum cordon_change {
    CORDON_SET,
    CORDON_LIFT,         /* whoever set it. Also undoes all that a drain or an unfinished roll has left */
    CORDON_ABANDON_ROLL, /* takes an unfinished roll's marks off, and lifts only the cordons that it set */
};

struct cordoner;

struct cordoner *cordoner_new(struct runtime *runtime, enum cordon_change change, enum dry_run dry_run,
                              atom_list nodes, struct observer observer);
void cordoner_free(struct cordoner *cordoner);         /* takes NULL */
struct task *cordoner_task(struct cordoner *cordoner); /* it fails with ERROR_TOLD if any node has */
