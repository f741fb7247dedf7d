/* refusals.h: would berth have placed a pod for which the other scheduler found no node? Both functions leave
 * the cluster as it was, and return NULL unless the pod fits, with its gang and without preempting, in every
 * view. */
#pragma once
#include "plan/shadow/difference.h"
#include "plan/shadow/timeline.h"

/* Judges the refusal that is the moment's next entry. */
const struct difference *shadow_judge_refusal(const struct moment *moment);

/* Judges a pod that was refused earlier, as if it were refused again at the moment. Its scheduler may not
 * have tried it lately, so this is a difference only once it has lasted. */
const struct difference *shadow_judge_waiting(const struct moment *moment, const struct pod *pod);
