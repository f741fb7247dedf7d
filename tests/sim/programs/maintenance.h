/* maintenance.h: `berth drain`, `berth roll` and `berth rebalance` in a world. All ignore DaemonSets. */
#pragma once
#include "world.h"

/* What is zero is as berth has it without the flag, except that nothing times out, and
 * no operator is waited for. Strings are borrowed. */
struct maintenance {
    const char *nodes;   /* "n1 n2". Those that do not exist are left out */
    const char *command; /* makes it a roll of revision v2; see update_command.h. "reboot" implies --reboot */
    const char *name;    /* in the trace. NULL: its verb */
    bool rebalances;     /* makes it a rebalance, with its preferences, in place of either */
    bool surge, allow_pending;
    int max_unavailable;
    int64_t interval_ms; /* of a rebalance, whose `timeout_ms` is for each wave */
    int64_t timeout_ms, update_timeout_ms, operator_timeout_ms;
};

struct verdict {
    bool succeeded;
    struct error error;
};

const char *verb_of(const struct maintenance *maintenance); /* "drain" */
struct instance *start_maintenance(struct world *world, struct maintenance maintenance);
void interrupt(struct instance *instance); /* as Ctrl-C does */
bool has_ended(const struct instance *instance);

/* Lets one that has ended say goodbye. Time passes, and the instance is gone. */
struct verdict reap(struct instance *instance);
