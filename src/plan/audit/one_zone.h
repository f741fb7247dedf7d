/* one_zone.h: OneZone. */
#pragma once
#include "plan/audit/auditor.h"

void check_one_zone(const struct auditor *auditor);
