/* suggestions.h: what would make a pod fit, as text. */
#pragma once
#include "plan/explain/explain.h"

void print_suggestion(const char *lead, const struct suggestion *suggestion, const struct pod *pod);
void print_suggestions(const struct suggestions *suggestions, const struct pod *pod);
