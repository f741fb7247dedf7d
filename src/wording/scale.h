/* scale.h: the autoscaler's reasons as sentences, for reports, logs and events. */
#pragma once
#include "plan/scale/scale.h"

atom scale_verdict_detail(const struct scale_verdict *verdict); /* why the node stays; NULL if it can go */

/* Why no group helps the pod: "a, b: one reason; c: another". Thousands of pods may share one message, so
 * `worded` remembers them. It starts empty, and serves one plan. */
atom scale_need_message(const struct scale_plan *plan, const struct scale_need *need, struct map *worded);

atom scale_request_message(const struct scale_plan *plan, const struct request_verdict *verdict);

atom scale_buffer_message(const struct buffer_verdict *verdict);
atom money_text(double amount); /* in whatever currency the prices are */
