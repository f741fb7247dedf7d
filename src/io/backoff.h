/* backoff.h: how long to wait after a failure. It stops at five seconds, so that recovery is noticed soon. */
#pragma once
#include "io/loop.h"

/* Set `*ceiling_ms` to 0 after a success. */
static inline int64_t backoff_next(struct loop *loop, int64_t *ceiling_ms)
{
    *ceiling_ms = MIN(MAX(*ceiling_ms * 2, 100), 5 * SECOND_MS);
    return loop_jitter(loop, *ceiling_ms / 2, *ceiling_ms);
}
