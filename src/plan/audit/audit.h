/* audit.h: finds what will block the next drain, upgrade or outage. docs/audit.md defines each check. */
#pragma once
#include "plan/audit/findings.h"
#include "plan/audit/stalls.h"
#include "plan/setting.h"

const char *check_name(enum check check);

/* It leaves the cluster as it was, and sweeps values. */
struct audit audit_run(struct setting *setting, struct audit_scope scope);

uint64_t audit_kinds(unsigned checks); /* the KIND_BIT of each kind that they read */
