/* pods.h: ToleratesCordon and MissingClaim. */
#pragma once
#include "plan/audit/auditor.h"

void check_cordon(const struct auditor *auditor);
void check_claims(const struct auditor *auditor);
