/* clock.h: the two clocks, and the text forms of times and durations. */
#pragma once
#include "base/memory.h"

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)

/* Never goes back, and keeps counting while the process is stopped or the machine sleeps. */
int64_t monotonic_ms(void);
int64_t monotonic_us(void);
int64_t unix_us(void);
int64_t unix_s(void);

/* Returned by value, so that it can be passed straight to a printf: `time_text(now).text`. */
struct short_text {
    char text[48];
};

bool time_parse(const char *rfc3339, int64_t *seconds);
struct short_text time_text(int64_t seconds);            /* 2006-01-02T15:04:05Z */
struct short_text micro_time_text(int64_t microseconds); /* 2006-01-02T15:04:05.000000Z */

bool duration_parse(const char *text, int64_t *ms); /* Go's form: 1m30s, 250ms, 1.5h */
struct short_text duration_text(int64_t ms);
struct short_text number_text(int64_t number);
