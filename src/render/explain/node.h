/* node.h: one pod's explanation, with one node in full. */
#pragma once
#include "plan/explain/explain.h"

void explanation_print_node(const struct explanation *explanation, const struct suggestions *suggestions,
                            const struct host *host);
