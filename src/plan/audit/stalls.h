/* stalls.h: what holds up OpenShift's upgrade now, or will hold up the next one. */
#pragma once
#include "engine/cluster.h"
#include "model/upgrade.h"
#include "plan/audit/findings.h"
#include "plan/warnings.h"

struct stall {
    enum severity severity;
    const char *kind, *name;
    atom reason; /* the type of a condition, a node's state, "Paused" or "NodesUnavailable" */
    atom detail;
    const char *advice;
};

/* Nothing in it is retained. */
struct stalls {
    bool is_openshift;
    const struct cluster_version *version; /* or NULL */
    struct pointers pools;                 /* by name */
    VEC(struct stall) found;
    bool is_incomplete;
};

/* Warns if it is incomplete. */
struct stalls stalls_find(const struct upgrade *upgrade, const struct cluster *cluster,
                          struct warnings *warnings);
void stalls_free(struct stalls *stalls);
