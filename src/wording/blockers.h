/* blockers.h: what to do about a blocker, as a sentence. */
#pragma once
#include "plan/drain/drain.h"

atom blocker_remedy(const struct blocker *blocker);
