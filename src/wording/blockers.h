/* blockers.h: a blocker as sentences. */
#pragma once
#include "plan/drain/drain.h"

atom blocker_detail(const struct blocker *blocker);
atom blocker_remedy(const struct blocker *blocker); /* NULL if it has none */
