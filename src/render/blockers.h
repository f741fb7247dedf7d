/* blockers.h: what stands in the way of a drain or a roll. Each takes an array of `count` blockers. */
#pragma once
#include "codec/format/format.h"
#include "plan/drain/drain.h"
#include "render/page/page.h"

void print_blockers(const struct blocker *blockers, size_t count);
void write_blockers(struct json *json, const struct blocker *blockers, size_t count);
void show_blockers(struct html_report *report, const struct blocker *blockers, size_t count);

/* For the page of a plan. `unknown` is as in a drain, and `command` is what carries the plan out. */
enum tone plan_tone(size_t blocker_count, const struct map *unknown);
void show_next_step(struct html_report *report, const char *command, size_t blocker_count,
                    const struct map *unknown);

/* Says on standard error why nothing was changed. `what` follows "cannot". */
void print_refusal(const char *what, const struct blocker *blockers, size_t count);
