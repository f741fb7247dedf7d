/* trace.h: one record of all that happens in a run, berth's log included. BERTH_TRACE=1 or BERTH_SEED=N
 * prints it. There is one run at a time. */
#pragma once
#include "io/virtual_clock.h"

void trace_begin(const struct virtual_clock *clock);
void trace_end(void);

PRINTF(2) void trace(const char *actor, const char *format, ...);
void trace_unprinted(const char *text); /* counts towards the digest alone */

bool trace_is_printed(void); /* if not, lines need no costly detail */
uint64_t trace_digest(void);
const char *trace_log(void); /* what berth has logged */
