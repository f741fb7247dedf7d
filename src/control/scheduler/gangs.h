/* gangs.h: schedules gangs. While a gang is short of its minimum, one of its pods' entries stands for it in
 * the queue and the others follow. It is decided in one what-if, and all its pods are assumed in one turn. */
#pragma once
#include "control/scheduler/finished_members.h"
#include "control/scheduler/gang_holds.h"
#include "control/scheduler/group_reports.h"
#include "control/scheduler/victims.h"

/* It must not move. */
struct gangs {
    struct pending *pending;
    struct victims *victims; /* and its bindings */
    struct random *random;
    struct gang_holds holds;
    struct group_reports *reports;
    struct finished_members finished;
    struct kept_map changed; /* a set of keys */
};

void gangs_init(struct gangs *gangs, struct victims *victims, struct random *random, int64_t hold_after_ms);
void gangs_free(struct gangs *gangs);
void gangs_abandon(struct gangs *gangs);

void gangs_notice(struct gangs *gangs, const struct change *change);
void gangs_wake(struct gangs *gangs); /* those that have changed; call it before deciding */

/* Returns false, and leaves the entry taken, if the pod is to be placed alone. */
bool gangs_decide(struct gangs *gangs, const struct cycle *cycle, struct queued *entry);
