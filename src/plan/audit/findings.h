/* findings.h: what an audit has found. */
#pragma once
#include "base/arena.h"
#include "base/value.h"

enum check {
    CHECK_STUCK_UPGRADE,
    CHECK_BUDGET_NEVER_ALLOWS,
    CHECK_OVERLAPPING_BUDGETS,
    CHECK_MISSING_CLAIM,
    CHECK_NODE_LOSS,
    CHECK_ZONE_LOSS,
    CHECK_QUORUM_LOSS,
    CHECK_ONE_ZONE,
    CHECK_TOLERATES_CORDON,
    CHECK_SHORT_LEASE,
    CHECK_COUNT,
};

#define CHECK_BIT(check) (1U << (check))
#define EVERY_CHECK (CHECK_BIT(CHECK_COUNT) - 1)

enum severity { SEVERITY_CRITICAL, SEVERITY_WARNING, SEVERITY_INFO };

const char *severity_name(enum severity severity);

struct finding {
    enum check check;
    enum severity severity;
    const char *kind, *name;     /* as in Pod and shop/web-0 */
    const char *detail, *advice; /* people are shown finding_remedy() */
    const char **pending;        /* the pods that a loss would leave pending, in order */
    size_t pending_count;
    bool by_design; /* no surprise to whoever built the cluster so, who may prefer to skip the check */
};

struct audit_scope {
    unsigned checks;           /* a CHECK_BIT for each */
    atom namespace;            /* whose objects and workloads to report on; NULL for all */
    enum severity least_grave; /* milder findings are left out */
    const struct upgrade *upgrade;
    int64_t work_limit; /* on the nodes that a check searches for victims; 0 for the usual */
};

/* It owns the texts of its findings. */
struct audit {
    VEC(struct finding) findings; /* by check, and then by name */
    unsigned incomplete;          /* a CHECK_BIT for each check whose findings may be missing or graver */
    unsigned cut_short;           /* those of them in which a search stopped at its limit */
    uint64_t unknown_kinds;       /* the kinds that any of them lacked */
    struct arena texts;
};

void audit_free(struct audit *audit);
