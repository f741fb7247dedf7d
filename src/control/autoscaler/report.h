/* report.h: events and metrics, under cluster-autoscaler's names. */
#pragma once
#include "control/autoscaler/scaling.h"

PRINTF(5)
void report_event(const struct scaling *scaling, const void *object, bool warning, const char *reason,
                  const char *format, ...); /* a NULL object is the status ConfigMap */
void report_start(void);
void report_plan(const struct scaling *scaling, const struct scale_plan *plan, int64_t took_us);
void report_scaled_up(int32_t nodes);
void report_scaled_down(const char *reason);
void report_failed_scale_up(const char *reason);
void report_swap(const char *outcome, double saving); /* "done" or "abandoned"; an hour's, if done */
void report_evicted(void);
void report_failure(const char *type);
void report_unreadable(const char *kind, const struct doc *doc); /* whose document has failed */
