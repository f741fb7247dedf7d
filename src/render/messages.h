/* messages.h: lines on standard error. Control characters are made printable. */
#pragma once
#include "base/memory.h"

PRINTF(1) void print_failure(const char *format, ...); /* after "berth: " */
PRINTF(1) void print_warning(const char *format, ...); /* after "berth: warning: " */
PRINTF(1) void print_aside(const char *format, ...);   /* after nothing */

/* For a terminal: one line that overwrites itself. */
void print_reading_progress(uint64_t objects);
void erase_reading_progress(void);
