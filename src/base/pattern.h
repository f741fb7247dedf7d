/* pattern.h: regular expressions in Go's syntax, which is RE2's. Matching takes linear time. */
#pragma once
#include "base/error.h"

struct pattern *pattern_new(const char *text, struct error *err); /* NULL if it is malformed or too large */
void pattern_free(struct pattern *pattern);                       /* takes NULL */
bool pattern_is_found_in(const struct pattern *pattern, const char *text);
