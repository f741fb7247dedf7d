/* words.h: what a scale plan's text and its page both say. */
#pragma once
#include "plan/scale/scale.h"
#include "wording/scale.h"

enum { MONTH_HOURS = 730 };

atom counted(size_t count, const char *noun);
atom name_some(const struct pointers *pods); /* "shop/a, shop/b and 3 more" */

atom scale_headline(const struct scale_plan *plan);
atom reason_to_grow(const struct scale_plan *plan, const struct group_plan *group);
atom reason_to_go(const struct scale_verdict *verdict);

struct pointers kept_by_idle_cost(const struct scale_plan *plan); /* verdicts, the dearest first */
