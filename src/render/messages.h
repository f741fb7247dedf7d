/* messages.h: lines on standard error. Control characters are made printable. */
#pragma once
#include "base/memory.h"

PRINTF(1) void print_failure(const char *format, ...); /* after "berth: " */
PRINTF(1) void print_warning(const char *format, ...); /* after "berth: warning: " */
PRINTF(1) void print_aside(const char *format, ...);   /* after nothing */
