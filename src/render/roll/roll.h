/* roll.h: a roll's plan and its status on standard output, and on standard error why a roll did not happen.
 */
#pragma once
#include "control/roller/roller.h"
#include "plan/audit/audit.h"
#include "plan/roll/roll.h"
#include "render/page/page.h"

void output_roll(struct setting *setting, enum output_format format, struct html_report *page,
                 const struct roll *roll, const struct roll_options *options);

/* As text or JSON. */
void output_roll_status(const struct setting *setting, enum output_format format,
                        const struct roll_status *status, const struct stalls *stalls);

/* Before a live roll: the warnings, and the refusal if anything blocks. */
void print_roll_check(const struct setting *setting, const struct roll *roll);
void add_roll_warnings(struct warnings *warnings, const struct roll *roll);
void print_roll_stop(const char *revision, const char *why, const char *abandon); /* the command that does */
