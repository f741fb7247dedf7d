/* finished_members.h: the pods of gangs that have ended, which the mirror does not follow. They count in a
 * group's status, and those that have succeeded need not be placed again. */
#pragma once
#include "base/kept_map.h"
#include "control/runtime.h"

/* Its owner fills in the first three fields. It must not move. */
struct finished_members {
    struct runtime *runtime;
    void (*changed)(void *context, const struct gang_key *key);
    void *context;

    struct informer *informer;
    struct kept_map pods; /* by (namespace, name). The cluster's gang index counts them */
};

void finished_members_follow(struct finished_members *finished); /* from the first call on */
void finished_members_free(struct finished_members *finished);
