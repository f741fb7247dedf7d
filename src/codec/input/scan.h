/* scan.h: finds where a JSON value ends, without parsing or checking it. */
#pragma once
#include "base/memory.h"

/* A zeroed one is at the first character of a value. */
struct scan {
    size_t length; /* of the value so far */
    size_t depth;
    bool in_string, escaped;
};

/* `text` is the start of the value, and `available` may grow from call to call. True once its end is found.
 */
bool scan_value(struct scan *scan, const char *text, size_t available);
