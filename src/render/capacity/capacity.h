/* capacity.h: free room, spare nodes and room for more pods, on standard output. */
#pragma once
#include "plan/capacity/capacity.h"
#include "render/output.h"

void output_capacity(struct setting *setting, enum output_format format, const struct capacity *capacity);
