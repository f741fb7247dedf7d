/* pattern.h: regular expressions in Go's syntax, which is RE2's. Matching takes linear time. */
#pragma once
#include "base/error.h"

struct pattern *pattern_new(const char *text, struct error *err); /* NULL if it is malformed or too large */
void pattern_free(struct pattern *pattern);                       /* takes NULL */
bool pattern_is_found_in(const struct pattern *pattern, const char *text);
size_t pattern_size(const struct pattern *pattern); /* in instructions, which bound the work for each byte */

/* The first match that starts at or after `from`, as offsets in `text`. */
bool pattern_find(const struct pattern *pattern, const char *text, size_t length, size_t from, size_t *start,
                  size_t *end);
