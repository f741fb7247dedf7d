/* text.h: one pod's explanation, over all nodes. */
#pragma once
#include "plan/explain/explain.h"

void explanation_print(const struct explanation *explanation, const struct suggestions *suggestions);
