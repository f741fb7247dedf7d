#include "plan/audit/audit.h"
#include "plan/prepare.h"

uint64_t audit_kinds(unsigned checks)
{
    return checks & CHECK_BIT(CHECK_SHORT_LEASE) ? EVERY_KIND : PLACEMENT_KINDS;
}
