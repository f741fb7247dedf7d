/* warnings.h: what a result should be read with. Each text is kept once, and only the first WARNING_LIMIT. A
 * zeroed one is empty. */
#pragma once
#include "base/map.h"
#include "base/value.h"

#define WARNING_LIMIT 100

struct warnings {
    struct pointers texts; /* retained atoms */
};

PRINTF(2) void warnings_add(struct warnings *warnings, const char *format, ...); /* takes NULL */
void warnings_add_keys(struct warnings *warnings, const struct map *texts);
void warnings_free(struct warnings *warnings);
