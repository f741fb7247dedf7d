/* audit.h: finds what will block the next drain, upgrade or outage. docs/audit.md defines each check. */
#pragma once
#include "plan/setting.h"

enum check {
    CHECK_BUDGET_NEVER_ALLOWS,
    CHECK_OVERLAPPING_BUDGETS,
    CHECK_MISSING_CLAIM,
    CHECK_NODE_LOSS,
    CHECK_ZONE_LOSS,
    CHECK_TOLERATES_CORDON,
    CHECK_SHORT_LEASE,
    CHECK_COUNT,
};

#define CHECK_BIT(check) (1U << (check))
#define EVERY_CHECK (CHECK_BIT(CHECK_COUNT) - 1)

enum severity { SEVERITY_CRITICAL, SEVERITY_WARNING, SEVERITY_INFO };

const char *check_name(enum check check);
const char *severity_name(enum severity severity);

struct finding {
    enum check check;
    enum severity severity;
    const char *kind, *name; /* as in Pod and shop/web-0 */
    const char *detail, *remedy;
};

/* It owns the texts of its findings. */
struct audit {
    VEC(struct finding) findings; /* by check, and then by name */
    unsigned incomplete;          /* a CHECK_BIT for each check that an unknown kind stopped or limited */
    uint64_t unknown_kinds;       /* those kinds */
    struct arena texts;
};

/* Runs the checks whose CHECK_BIT is set. It leaves the cluster as it was, and sweeps values. */
struct audit audit_run(struct setting *setting, unsigned checks);
void audit_free(struct audit *audit);

uint64_t audit_kinds(unsigned checks); /* the KIND_BIT of each kind that they read */
