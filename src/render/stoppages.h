/* stoppages.h: the gangs that a drain or a roll stops. */
#pragma once
#include "codec/format/format.h"
#include "plan/drain/drain.h"
#include "render/page/page.h"

void summarise_stoppages(struct buffer *out, const struct stoppages *stoppages); /* a sentence more, if any */
void print_stoppages(const struct stoppages *stoppages);
void write_stoppages(struct json *json, const struct stoppages *stoppages);
void show_stoppages(struct html_report *report, const struct stoppages *stoppages);
