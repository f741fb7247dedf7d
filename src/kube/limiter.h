/* limiter.h: a token bucket. A zeroed one has no limit. */
#pragma once
#include "base/clock.h"

#include <math.h>

struct limiter {
    double rate_per_s, burst, tokens;
    int64_t filled_us;
};

static inline struct limiter limiter_make(double rate_per_s, int burst, int64_t now_us)
{
    return (struct limiter){rate_per_s, burst, burst, now_us};
}

/* Takes a token and returns 0, or else says how many milliseconds away the next one is. */
static inline int64_t limiter_take(struct limiter *limiter, int64_t now_us)
{
    if (!(limiter->rate_per_s > 0))
        return 0;
    limiter->tokens += (double)(now_us - limiter->filled_us) * limiter->rate_per_s / 1e6;
    limiter->tokens = fmin(limiter->tokens, limiter->burst);
    limiter->filled_us = now_us;
    if (limiter->tokens < 1)
        return (int64_t)ceil(fmin((1 - limiter->tokens) * 1e3 / limiter->rate_per_s, (double)MINUTE_MS));
    limiter->tokens--;
    return 0;
}
