/* capacity.h: free room, spare nodes and room for more pods, on standard output. */
#pragma once
#include "plan/capacity/capacity.h"
#include "render/output.h"

void output_capacity(const struct setting *setting, enum output_format format,
                     const struct capacity *capacity);

/* Its verdicts, a sentence each. The first needs a workload. */
atom capacity_more_sentence(const struct capacity *capacity);
atom capacity_spare_sentence(const struct capacity *capacity);

/* Rounded down, for people: "15.2Gi". */
atom rounded_amount(atom resource, int64_t amount);
