/* leases.h: ShortLease. */
#pragma once
#include "plan/audit/auditor.h"

void check_leases(const struct auditor *auditor);
