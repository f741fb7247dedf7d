/* binds.h: would berth have put the pod where the other scheduler did? */
#pragma once
#include "plan/shadow/difference.h"
#include "plan/shadow/timeline.h"

/* Judges the bind that is the moment's next entry. NULL if berth agrees. The cluster is left as it was. */
const struct difference *shadow_judge_bind(const struct moment *moment);
