/* suggestions.h: what would make a pod fit, as text. */
#pragma once
#include "plan/explain/explain.h"

atom suggestion_result(const struct suggestion *suggestion); /* " (then fits on n1)", or NULL */

void print_suggestion(const char *lead, const struct suggestion *suggestion, const struct pod *pod);
void print_suggestions(const struct suggestions *suggestions, const struct pod *pod);
