/* findings.h: what to do about an audit's finding, as a sentence. */
#pragma once
#include "plan/audit/audit.h"

const char *finding_remedy(const struct finding *finding);
