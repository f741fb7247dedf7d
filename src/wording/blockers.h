/* blockers.h: a blocker as sentences. */
#pragma once
#include "plan/drain/drain.h"

atom blocker_detail(const struct blocker *blocker);
/* For the pods that a roll leaves on nodes that it updates. There must be some. */
atom left_pods_warning(LIST(pod) left);

atom blocker_remedy(const struct blocker *blocker); /* NULL if it has none */
